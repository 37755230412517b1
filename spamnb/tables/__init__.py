"""Rows from table files, as people really save them."""
