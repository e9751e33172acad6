"""SQLite for state, unchangeable Parquet files for bulk, DuckDB to read both."""
