"""The package stage: from a plan and its images to one bundle for each target."""
