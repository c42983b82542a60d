"""Turns what a tool or a runner printed into the reason that it failed."""
