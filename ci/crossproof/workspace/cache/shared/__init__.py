"""Moves cache entries between CI jobs, through the store: docs/reference/shared-cache.md."""

MANUAL = "`crossproof docs shared-cache`"
