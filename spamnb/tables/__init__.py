"""Table files, as people really save them.

A stream of delimited text, JSON Lines, ARFF or .xlsx enters, and rows of text cells leave (``table.open_table``).
``writing`` goes the other way, to CSV that is safe in a spreadsheet.
"""
