"""The outbox, sent through apprise."""
