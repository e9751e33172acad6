"""Files as users have them, read into the three tables.

A file goes through `opening` (bytes, within limits), `sheets` (a grid and its header), `cells`
(codes, dates and numbers) and `layouts` (rows of a table). `batch` does so for a whole import.
"""
