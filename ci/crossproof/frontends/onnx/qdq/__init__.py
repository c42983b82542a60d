"""Runs a QDQ model in integers: each DequantizeLinear, operator, QuantizeLinear group as one.

An integer operator is written twice: as a call of a C kernel for the target, and in ONNX's standard
integer operators for the reference. Neither rounds a float, so they agree exactly on any machine.
"""
