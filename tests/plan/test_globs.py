"""The globs that every list of files takes."""

import pytest

from crossproof.base.errors import UsageError
from crossproof.config.project_file import load_project
from crossproof.plan import paths

NAMES = [
    *("src/a.c", "src/b.c", "src/b.cpp", "src/c.c", "src/.hidden.c", "src/deep/d.c"),
    *("odd/{a,b}.c", "odd/a.c", "odd/b.c", "odd/x[1].c", "odd/x1.c", "odd/{v2}.c"),
    *("lib{1,2}/e.c", "lib1/f.c", "v[1]/g.c", "set/n{1,2}_left.c", "-(a|b)!/h.c"),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("globs") / "a {b,c} [d] \\e"
    for name in NAMES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("src/{a,b}.c", "src/a.c src/b.c"),
        ("src/{c,a}.c", "src/c.c src/a.c"),
        ("src/{a..c}.c", "src/a.c src/b.c src/c.c"),
        ("src/b*.{c,cpp,S}", "src/b.c src/b.cpp"),
        ("{src/{a,deep/d},lib1/f}.c", "src/a.c src/deep/d.c lib1/f.c"),
        ("src/{a,[ab]}.c", "src/a.c src/b.c"),
        ("src\\{a,b}.c", "src/a.c src/b.c"),
        ("src/**/*.c", "src/a.c src/b.c src/c.c src/deep/d.c"),
        ("src/*/", "src/deep"),
        ("src/**/", "src src/deep"),
        ("{src,lib1}/", "src lib1"),
        ("src/[!ab].c", "src/c.c"),
        ("odd/{a,b}.c", "odd/{a,b}.c"),
        ("odd/x[1].c", "odd/x[1].c"),
        ("odd/{v2}.c", "odd/{v2}.c"),
        ("odd/{x[1],a}.c", "odd/x[1].c odd/a.c"),
        ("lib{1,2}/*.c", "lib{1,2}/e.c"),
        ("v[1]/*.{c,h}", "v[1]/g.c"),
        ("v[[]1]/*.c", "v[1]/g.c"),
        ("set/n{1,2}_*.c", "set/n{1,2}_left.c"),
        ("-(a|b)!/*.c", "-(a|b)!/h.c"),
    ],
)
def test_matches(root, written, expected):
    assert paths.find(written, root, "file") == [root / each for each in expected.split()]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("src/{a,bb}.c", r"bb\.c does not exist, and '\{a,bb\}\.c' names it"),
        ("src/{x,y}.c", "no file matches"),
        ("src/{a,b.c", "does not exist"),
        ("{1..99999999}.c", "over 10,000 names"),
        pytest.param("{a," * 2000 + "}" * 2000, "nested", id="deep"),
    ],
)
def test_refusals(root, written, words):
    with pytest.raises(UsageError, match=words):
        paths.find(written, root, "file")


def test_a_file_that_a_command_makes_may_have_braces(root):
    assert paths.to_be_made("new{1,2}.onnx", root, "") == root / "new{1,2}.onnx"


@pytest.mark.parametrize("line", ["models: [nets/{a,b}.onnx]", "models:\n  - {a,b}.onnx"])
def test_unquoted_braces_are_explained(tmp_path, line):
    (tmp_path / "crossproof.yaml").write_text(line)
    with pytest.raises(UsageError, match="glob with braces"):
        load_project(tmp_path / "crossproof.yaml")
