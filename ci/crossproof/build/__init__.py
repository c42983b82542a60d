"""The build stage: from models to a linked runner for each target."""
