"""The output folder, in which crossproof removes or replaces only what it wrote."""

from crossproof.output.directory import OutputDirectory
from crossproof.output.layout import BUNDLES, PREVIOUS_RESULTS, REPORTS

__all__ = ["BUNDLES", "PREVIOUS_RESULTS", "REPORTS", "OutputDirectory"]
