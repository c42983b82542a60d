"""Splits a plan's cases between machines, by how long they take. docs/shards.md has the rules."""
