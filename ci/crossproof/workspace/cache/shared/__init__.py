"""Moves cache entries between CI jobs, through the store: docs/reference/shared-cache.md."""

MANUAL = "docs/reference/shared-cache.md"
