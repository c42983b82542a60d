"""A Python that finds its own library only by LD_LIBRARY_PATH, as setup-python's may."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.build.own.engines import expecting, project

pytestmark = pytest.mark.slow
AS_THAT_PYTHON = """
import runpy, sys
sys.executable = sys.argv.pop(1)
runpy.run_module("crossproof", run_name="__main__")
"""
BUILD = """
import os
assert os.environ["LD_LIBRARY_PATH"].startswith("/tool:")
os.system('$CC $CFLAGS -c engine.c -o "$CROSSPROOF_BUILD/engine.o"')
"""


@pytest.fixture
def crossproof(tmp_path):
    python = tmp_path / "python"
    python.write_text(
        '#!/bin/sh\ncase ":$LD_LIBRARY_PATH:" in *:/python/lib:*) ;; *) exit 127 ;; esac\n'
        f'exec {shlex.quote(sys.executable)} "$@"\n'
    )
    python.chmod(0o755)
    libraries = ":".join(filter(None, ["/python/lib", os.getenv("LD_LIBRARY_PATH")]))

    def crossproof(*arguments):
        command = [sys.executable, "-c", AS_THAT_PYTHON, python, *arguments]
        env = os.environ | {"LD_LIBRARY_PATH": libraries}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.stdout + done.stderr

    return crossproof


def test_doctor_finds_its_packages(crossproof):
    assert "onnxruntime" in crossproof("doctor", "--target", "host")


def test_commands_with_a_library_path_of_their_own_can_start_it(crossproof, tmp_path):
    runner = {
        "command": {"folder": ".", "run": ["${python}", "make.py"], "makes": "engine.o"},
        "variables": {"LD_LIBRARY_PATH": "/tool"},
    }
    write = ["${python}", "-c", "import sys; open(sys.argv[1], 'w').close()", "${output}"]
    model = expecting(tmp_path, 42, make={"run": write, "variables": runner["variables"]})
    project(tmp_path, {"ours": runner}, {"make.py": BUILD}, "host", [model])
    assert "PASSED. 1 case" in crossproof("test")
