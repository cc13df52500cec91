"""One HTML file that shows a result, and works offline."""
