"""Follows a page of the manual as its reader would.

| A fenced block | Is |
| --- | --- |
| That begins with a comment of one word, such as `# crossproof.yaml` | That file |
| `diff` | An edit to the file that its `---` line names |
| `console` | Commands, each with any of its output. `...` stands for what is left out |
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support import REPOSITORY

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"(?:#|//) (\w+\.\w+)\n")
# Sizes and instruction counts, which depend on the distribution's compiler.
_MEASURED = re.compile(r"\d KiB|^ +\d+  \w+$")


def blocks(page):
    """Each fenced block's language and text."""
    return _BLOCK.findall((REPOSITORY / page).read_text())


def commands(text):
    """Each command of a `console` block, and the output that is shown for it."""
    parts = re.split(r"^\$ (.*)\n", text, flags=re.MULTILINE)
    assert not parts[0], f"output with no command: {parts[0]}"
    return list(zip(parts[1::2], parts[2::2], strict=True))


def shows(shown, printed):
    """Whether `shown` is `printed`, apart from `...`, white space and measured figures."""
    words = []
    for line in shown.splitlines():
        for word in line.split():
            if word == "...":
                words.append(r"(?:\S+ )*?")
            elif _MEASURED.search(line) and re.fullmatch(r"\(?[\d,.]+", word):
                words.append(r"\(?[\d,.]+ ")
            else:
                words.append(f"{re.escape(word)} ")
    return bool(re.fullmatch("".join(words), "".join(f"{word} " for word in printed.split())))


@dataclass
class Reader:
    folder: Path
    env: dict[str, str]

    def follow(self, page, adapt=lambda command: command):
        """Do all that the page says. Returns what each command printed."""
        printed = []
        for language, text in blocks(page):
            if language == "console":
                printed += [self._run(adapt(command), shown) for command, shown in commands(text)]
            elif language == "diff":
                self._edit(text)
            elif name := _FILE_NAME.match(text):
                (self.folder / name[1]).write_text(text)
            else:
                assert language == "sh", f"{page} has a block that nothing reads:\n{text}"
        return printed

    def _run(self, command, shown):
        done = subprocess.run(
            ["bash", "-c", f"{command} && pwd >&2"],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=1800,
        )
        seen = f"$ {command}\n{done.stdout}{done.stderr}"
        assert done.returncode == (1 if "FAILED" in shown else 0), seen
        assert not shown or shows(shown, done.stdout), f"The page shows:\n{shown}\n{seen}"
        if done.returncode == 0:
            self.folder = Path(done.stderr.splitlines()[-1])
        return done.stdout

    def _edit(self, diff):
        heading, *lines = diff.splitlines(keepends=True)
        path = self.folder / heading.removeprefix("--- ").strip()
        old, new = ("".join(each[1:] for each in lines if each[0] != sign) for sign in "+-")
        text = path.read_text()
        assert text.count(old) == 1, f"The page edits:\n{old}\n{path.name} has:\n{text}"
        path.write_text(text.replace(old, new))
