"""Turns a config and a command line into the list of cases."""
