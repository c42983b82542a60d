"""Runs the build that a runner brings along: a CMake project, a Cargo crate or a command."""
