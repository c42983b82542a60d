"""The output folder, in which crossproof removes or replaces only what it wrote."""
