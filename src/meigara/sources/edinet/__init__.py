"""EDINET, where Japan's companies file their reports."""

KEY_NAME = "EDINET_API_KEY"
