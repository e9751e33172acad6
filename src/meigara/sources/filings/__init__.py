"""Bringing filings into the store: from files, from EDINET and from the SEC."""
