"""Runs ONNX's own node tests through crossproof. docs/reference/conformance.md has the method."""
