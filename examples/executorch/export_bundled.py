"""Write dense.bpte: `python export_bundled.py FILE`, with ../pte/export/requirements.txt."""

import sys
from pathlib import Path

import torch
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import (
    serialize_from_bundled_program_to_flatbuffer,
)
from executorch.exir import to_edge


def main(output: Path) -> None:
    torch.manual_seed(0)
    layers = torch.nn.Linear(8, 6), torch.nn.Tanh(), torch.nn.Linear(6, 3)
    model, inputs = torch.nn.Sequential(*layers).eval(), [torch.randn(2, 8) for _ in range(3)]
    program = to_edge(torch.export.export(model, (inputs[0],))).to_executorch()
    cases = [MethodTestCase((each,), (model(each).detach(),)) for each in inputs]
    bundled = BundledProgram(program, [MethodTestSuite("forward", cases)])
    output.write_bytes(serialize_from_bundled_program_to_flatbuffer(bundled))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
