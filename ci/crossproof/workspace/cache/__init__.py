"""Keeps what steps produced, by the content of what they read. See docs/reference/caching.md."""
