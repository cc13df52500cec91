"""The command line.

Text becomes a `Table` in `reading` (with `layout`), points in `columns` (with `numerals`), and
text again in `writing`. `commands` declares the options, and `jobs` and `demo` carry them out.
"""
