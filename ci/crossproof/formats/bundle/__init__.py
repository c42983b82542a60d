"""A bundle: all that running one target's cases needs, except the emulator."""
