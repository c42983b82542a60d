"""Faults in single layers of real models, to see how many crossproof catches and locates."""
