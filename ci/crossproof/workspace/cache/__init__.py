"""Keeps what steps produced, by the content of what they read. docs/caching.md has the rules."""
