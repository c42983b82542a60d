"""The output folder, in which crossproof removes or replaces only what it wrote."""

from crossproof.output.directory import OutputDirectory
from crossproof.output.layout import BUNDLES, PREVIOUS_RESULTS, REPORTS, is_run_folder

__all__ = ["BUNDLES", "PREVIOUS_RESULTS", "REPORTS", "OutputDirectory", "is_run_folder"]
