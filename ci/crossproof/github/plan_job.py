"""What the workflow's first job hands on: outputs for the later jobs, and a table for people."""

import json
import re
from collections.abc import Iterable

from crossproof.github.matrix import BuildJob, JobMatrix, ReplayJob


def job_outputs(matrix: JobMatrix) -> str:
    """Lines for $GITHUB_OUTPUT. Names and numbers only: no free text reaches a later job."""

    def include(jobs: Iterable[BuildJob | ReplayJob], *, private: bool) -> str:
        keys = {"target", "toolchain", "shard", "shards", "native", "own_emulator"}
        return json.dumps([job.model_dump(include=keys) for job in jobs if job.private == private])

    outputs = {
        "build": include(matrix.build, private=False),
        "test": include(matrix.test, private=False),
        "build-private": include(matrix.build, private=True),
        "build-only-private": include((b for b in matrix.build if b.build_only), private=True),
        "test-private": include(matrix.test, private=True),
        "tested": ",".join(dict.fromkeys(job.target for job in matrix.test)),
        "toolchains-key": matrix.toolchains_key,
    }
    return "".join(f"{name}={value}\n" for name, value in outputs.items())


def summary(matrix: JobMatrix) -> str:
    rows = [
        (
            job.target,
            f"{job.toolchain} (stand-in)" if job.stand_in else job.toolchain,
            "built only" if job.build_only else "built and tested",
            job.reason,
        )
        for job in matrix.build
    ]
    rows += [(each.target, "", "left out", each.reason) for each in matrix.left_out]
    lines = ["| Target | Toolchain | In this run | Why |", "| --- | --- | --- | --- |"]
    lines += [f"| {' | '.join(map(_as_text, row))} |" for row in rows]
    return "\n".join(lines) + "\n"


def _as_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@#!:]", r"\\\g<0>", " ".join(text.split()))
