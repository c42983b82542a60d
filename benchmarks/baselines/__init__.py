"""The script that crossproof is measured against.

It does not import crossproof, whose start-up is not its to pay for.
"""
