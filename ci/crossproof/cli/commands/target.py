"""`crossproof target import-clinfo`."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from crossproof.base.errors import ExitStatus, UsageError
from crossproof.base.files import replacing
from crossproof.base.schema import NAME, format_size
from crossproof.cli import common
from crossproof.frontends.opencl.importer import import_device, target_yaml

_MAX_BYTES = 8 << 20


def run(arguments: Namespace) -> ExitStatus:
    source = "Standard input" if arguments.file == "-" else arguments.file
    device = import_device(_read(arguments.file, source), source, arguments.device)
    name = device.target_name if arguments.name is None else arguments.name
    if not NAME.fullmatch(name):
        raise UsageError(
            f"'{name}' cannot name a target.", "Use letters, digits, '_', '-' and '.'."
        )
    text = target_yaml(device)
    if arguments.out == "-":
        sys.stdout.write(text)
        return ExitStatus.PASSED
    path = Path(arguments.out or f"targets/{name}/target.yaml")
    if path.is_dir():
        path /= "target.yaml"
    is_same = path.is_file() and path.read_bytes() == text.encode()
    if os.path.lexists(path) and not (arguments.force or is_same):
        raise UsageError(f"{path} exists, and differs.", "Replace it with --force, or use --out.")
    with replacing(path.resolve()) as file:
        file.write(text.encode())
    common.say(f"Wrote {path} for {device.name}. To test on it, add this to crossproof.yaml:")
    common.say(f"  targets: [{name}]")
    common.say(f"  define: {{targets: {{{name}: {json.dumps(str(path), ensure_ascii=False)}}}}}")
    return ExitStatus.PASSED


def _read(file: str, source: str) -> bytes:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"Cannot read {source}: {error.strerror}.", "Name the file that holds clinfo's output."
        ) from error
    if len(data) > _MAX_BYTES:
        problem = f"{source} is too large to be clinfo's output: over {format_size(_MAX_BYTES)}."
        raise UsageError(problem, "Check the path.")
    return data
