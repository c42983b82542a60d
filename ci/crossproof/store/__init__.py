"""The toolchain store: turns a recipe into programs and folders on this machine."""
