"""US prices from Yahoo, through yfinance."""
