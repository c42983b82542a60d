"""Words a YAML syntax error by its likely cause, which the parser seldom names."""

import re

import yaml

from crossproof.base.errors import UsageError

BACKSLASH_REMEDY = "Use single quotes round a value with backslashes."
ALIAS_REMEDY = 'Put quotes round a value that starts with *, as in "*.onnx".'

_LONGEST_LINE = 500  # On a longer one, the patterns could take minutes.
_CONFLICT = re.compile(r"<{7} ")
# What a line has, what is wrong with it, and the remedy.
_TYPOS = (
    (
        r"[\xa0\u2000-\u200b\u202f\u3000]",
        "has a no-break or other special space, as text copied from a web page does",
        "Type the line's spaces again.",
    ),
    (
        r"""[\[{,] *(?:\w+: +)?[^]\[{},'":]*\$\{""",
        "has a ${...} with no quotes, whose brace YAML takes for the start of a mapping",
        'Inside brackets or braces, put quotes round it, as in ["${N}", "${N} - 3"].',
    ),
    (
        r"\[[^]'\"]*[\w/.*]\{\S*,\S*\}|[:-] \{[^\s:]*,[^\s:]*\}[\w/.*]",
        "has a glob with braces, which YAML reads as a mapping",
        'Put quotes round it, as in "src/{a,b}.c".',
    ),
    (r"^```", "has a Markdown code fence", "Remove the lines that start with ```."),
    (r"^\s*-\w", "has no space after its dash", "Write `- item`."),
    (r"^\s*(- )?[\w-]+:[^\s:]", "has no space after its colon", "Write `key: value`."),
    (r"^\s*(- )?[\w-]+ *=", "has = in place of a colon", "Write `key: value`."),
)


def syntax_error(error: yaml.MarkedYAMLError, name: str, text: str) -> UsageError:
    mark = error.problem_mark or error.context_mark
    line, index = (mark.line + 1, mark.index) if mark else (1, 0)
    if text[index : index + 1] == "\t":
        return UsageError(f"{name}:{line}: YAML does not allow a tab here.", "Use spaces.")
    context = error.context or ""
    start = error.context_mark.line + 1 if error.context_mark else line
    if "alias" in f"{context} {error.problem}":
        remedy = ALIAS_REMEDY
    elif "quoted scalar" in context:
        remedy = "Close the quotes, and use single quotes round a path with backslashes."
    # The parser notices a line that is no `key: value` only on the next one.
    elif typo := _typo(name, text, start if "simple key" in context else line, error):
        return typo
    elif "mapping values" in str(error.problem):
        remedy = "Check the indentation. A model with settings starts with `- path:`."
    else:
        remedy = "Check the indentation, brackets and quotes."
    if start != line:
        context += f" from line {start}"
    problem = ", ".join(filter(None, [context, error.problem]))
    return UsageError(f"{name}:{line}: {problem}.", remedy)


def _typo(name: str, text: str, line: int, error: yaml.MarkedYAMLError) -> UsageError | None:
    lines = text.splitlines()[:line]
    for number, written in enumerate(lines, 1):
        if _CONFLICT.match(written):
            return UsageError(f"{name}:{number}: has a merge conflict.", "Resolve it.")
    # A bad first line of a block is taken for text, and the colon of the next is blamed.
    suspects = 2 if "mapping values" in str(error.problem) else 1
    for number, written in list(enumerate(lines, 1))[-suspects:]:
        for pattern, problem, remedy in _TYPOS:
            if re.search(pattern, written[:_LONGEST_LINE].partition("#")[0]):
                return UsageError(f"{name}:{number}: {problem}.", remedy)
    return None
