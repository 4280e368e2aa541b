"""The index: SQLite, word and vector indexes that are derived from the files and can always be rebuilt.

All of smf's SQL is in this package. `index.py` keeps the index up to date and `rows.py` writes it. Other
packages read it through a `View`, which belongs to one reader, or through the named queries of the other
modules, which take a view and return only what that reader may see.
"""
