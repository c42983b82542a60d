"""Builds .tflite files, and calls the runner's `prepare` on them."""

import sys

from crossproof.config.project import Model
from crossproof.formats.jobs import PrepareJob
from crossproof.frontends.tflite.prepare import prepare
from tests.support import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "tflite"
WAVEFORM = REPOSITORY / "examples" / "models" / "waveform_int8.tflite"
sys.path.append(str(EXAMPLE))

from builder import Builder, official_schema  # noqa: E402
from sweep import write_sweep  # noqa: E402

__all__ = ["Builder", "write_sweep"]
SCHEMA = official_schema()


def prepared(folder, model, **settings):
    path = str(model.save(folder / "model.tflite") if isinstance(model, Builder) else model)
    return prepare(SCHEMA, PrepareJob(path=path, settings=Model(path=path, **settings)), folder)


def one_layer(name, dtype="int8", **keys):
    b = Builder(dtype)
    x = b.input((2, 8))
    b.output(b.layer(name, [x], b.like(x), **keys))
    return b
