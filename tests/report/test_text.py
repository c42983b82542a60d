import subprocess

import pytest

from crossproof.report.text import one_line, printable, shell_word


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("café\tstd::array\n", "café\tstd::array\n"),
        ("\x1b[2Jgone\r", "\\x1b[2Jgone\\r"),
        ("one\n  ::error::two", "one\n  : :error::two"),
        ("see ##[error]this", "see # #[error]this"),
    ],
)
def test_text_cannot_steer_a_terminal_or_a_ci_runner(text, shown):
    assert printable(text) == shown


@pytest.mark.parametrize("word", ["a/b", "it's $(here) `x` *", "é\n::error::\x1b", "##[x]'\\", ""])
def test_a_quoted_word_survives_both_a_log_and_a_shell(word):
    quoted = shell_word(word)
    assert one_line(quoted) == quoted
    assert subprocess.check_output(["bash", "-c", f"printf %s {quoted}"]).decode() == word
