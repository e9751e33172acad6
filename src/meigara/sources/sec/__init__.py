"""US listings and statements from the SEC, with prices from Yahoo."""
