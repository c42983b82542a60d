"""What a baseline is given, and what it hands back."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

VERDICTS = "verdicts.json"
SOURCE, ENGINE, IMAGE = "model.c", "engine.c", "runner.elf"
INPUTS, PREFILL, OUTPUTS = "inputs.bin", "prefill.bin", "outputs.bin"
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Commands:
    support: list[list[str]]
    """For each file of start-up code and harness, all of its compile but `-o`."""
    build: list[str]
    """Compiles and links, given objects and sources, and then `libraries`."""
    libraries: list[str]
    emulator: list[str]
    """Runs the image in the current folder."""
    ninja: str
    ctest: str


@dataclass(frozen=True)
class BaselineJob:
    commands: Commands
    cases: list[Path]
    out: Path
    cores: int

    @classmethod
    def from_arguments(cls) -> "BaselineJob":
        """`COMMANDS.json CASES OUT CORES`."""
        commands, cases, out, cores = sys.argv[1:]
        job = cls(
            Commands(**json.loads(Path(commands).read_bytes())),
            sorted(Path(cases).resolve().iterdir()),
            Path(out).resolve(),
            int(cores),
        )
        for case in job.cases:
            (job.out / case.name).mkdir(parents=True)
        return job

    def finish(self, verdicts: dict[str, str]) -> int:
        """Record each case's status, and give the exit status."""
        (self.out / VERDICTS).write_text(json.dumps(verdicts))
        return 0 if set(verdicts.values()) == {"pass"} else 1
