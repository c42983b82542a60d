"""Moves cache entries between CI jobs, through the private store. See docs/shared-cache.md."""

MANUAL = "docs/shared-cache.md"
