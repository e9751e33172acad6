"""Files as users have them, read into the source tables.

1. `opening` finds the files, and gets at their bytes within `limits`.
2. `sheets` finds each grid and its header, and `headers` says which column a header means.
3. `remarks` sets aside rows that are no data, `cells` reads codes, dates and numbers,
   `conventions` settles signs and blanks, and `checks` refuses what could be misread.
4. `layouts` makes rows of a table, with `site_prices`, `bars` and `adjustments` for prices.
   `services` does the same for the files of J-Quants and the SEC, and `indexes` for indexes.
5. `batch` does all that for a whole import, and joins the rows. `overlaps` joins a site's bars to
   the stored ones, and `snapshots` works out what one day's list of stocks implies.

What they all find, and what the user is to be told, gathers in `findings`.
"""
