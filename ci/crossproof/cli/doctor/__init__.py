"""Finds what this machine has and lacks. It downloads and installs nothing."""
