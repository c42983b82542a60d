"""Splits a plan's cases between machines, by how long they take. See docs/reference/shards.md."""
