"""What each cluster is, how far to trust it, and where it lies on a map."""
