"""A small project whose right verdicts are known: one model passes and one does not."""

from tests.support import c_model

FILES = {
    "right.c": "void kernel(const int *x, int *y) { *y = *x; }",
    "wrong.c": "void kernel(const int *x, int *y) { *y = *x + sizeof(long); }",
}
CONFIG = {"targets": "thumbv6m", "inputs": "ones", "models": [c_model(name) for name in FILES]}
RIGHT_VERDICTS = (1, ["pass", "mismatch"])


def verdicts(run):
    return run.status, [result["status"] for result in run.results]


def with_emulators(**commands):
    """CONFIG with a target for each command, which is run in place of the emulator."""
    launchers = {name: {"command": command} for name, command in commands.items()}
    parameters = {"flash_size": None, "sram_size": None}
    targets = {
        name: {
            "extends": "thumbv6m",
            "toolchains": {
                "open": {"emulator": {"recipe": "bad", "launcher": name, "parameters": parameters}}
            },
        }
        for name in commands
    }
    return CONFIG | {
        "targets": list(commands),
        "define": {"toolchains": {"bad": {"launchers": launchers}}, "targets": targets},
    }
