"""The command line.

A file becomes a `Table` in `reading` (with `layout` and `parquet`). `columns` says which of its
columns to use, `points` makes points of their cells (with `numerals`, `categories` and `totals`),
and `writing` puts the table out again. `commands` declares the options, `jobs` and `demo` carry
them out, and `notes` words what happened.
"""
