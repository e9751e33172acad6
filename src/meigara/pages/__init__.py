"""Views that span features: the morning read, the ranking, the results and a company."""
