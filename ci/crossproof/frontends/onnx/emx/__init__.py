"""The adapter for emx-onnx-cgen, which no other package imports.

It reaches past the library's public options, which is why that is pinned to one minor version.
tests/frontends/onnx/test_emx_adapter.py names whatever a new version has changed.
"""
