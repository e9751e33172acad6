"""The dashboard: every `Page`, served to this machine with the controls that choose it."""
