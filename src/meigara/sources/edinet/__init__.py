"""EDINET, where Japan's companies file their reports."""
