"""One file for each page of `routes.ROUTES`. Its `show` reads the address and gives the page."""
