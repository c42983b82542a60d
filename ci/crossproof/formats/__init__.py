"""The files that crossproof writes for a later reader: bundles, results, jobs and traces."""
