"""Tokyo listings, bars and statements from the J-Quants API, version 2."""

IS_FETCHED_BY_DAY = True
