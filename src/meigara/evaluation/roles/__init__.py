"""The researcher, the scorer and the extractor: what each is told, and what it must answer."""
