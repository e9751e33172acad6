"""The read-only dashboard: Streamlit pages over the same read models as the report."""
