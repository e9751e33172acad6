"""The morning read: a day's report and its digest."""
