"""Tokyo listings, bars and statements from the J-Quants API, version 2."""
