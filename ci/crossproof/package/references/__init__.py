"""Gets the expected outputs: from stored files, a runner's reference command or a host build."""
