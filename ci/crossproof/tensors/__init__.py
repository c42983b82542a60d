"""Tensors: their types and shapes, how they are generated, and the files that hold them."""
