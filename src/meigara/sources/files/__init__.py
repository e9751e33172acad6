"""Files as users have them, read into the three tables.

1. `opening` finds the files, and gets at their bytes within `limits`.
2. `sheets` finds each grid and its header, and `headers` says which column a header means.
3. `cells` reads codes, dates and numbers, and `checks` refuses what could be misread.
4. `layouts` makes rows of a table, with `site_prices` and `bars` for prices. `services` does the
   same for the files of J-Quants and the SEC.
5. `batch` does all that for a whole import, and joins the rows.

`holdings` reads a watchlist instead.
"""
