import pytest

from crossproof.build.conditionals import conditionals, kept_lines


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("#if A\nx;\n\ny;\n#else\nz;\n#endif\nw;", [("#if A", [2, 4]), ("#else of #if A", [6])]),
        (
            "# if A /* why */\n#  ifdef B\nx;\n#  endif\ny;\n# endif",
            [("#if A", [5]), ("#ifdef B", [3])],
        ),
        (
            "#if A && \\\n  B\nx;\n#elif C // or\ny;\n#endif",
            [("#if A && B", [3]), ("#elif C", [5])],
        ),
        ('#if A\n/* x;\n#else */\nputs("/*");\n#endif\n/**/', [("#if A", [4])]),
        ("#if A\n#define B \\\n  1\n#include <c.h>\n#else\n#error no\n#endif", []),
        ('#ifdef __cplusplus\nextern "C" {\n#endif', []),
        ("#if 0\nx;\n#if A\ny;\n#endif\n#else\nz;\n#endif", [("#else of #if 0", [7])]),
        ("#endif\n#else\n#if", []),
    ],
)
def test_only_code_that_some_target_could_compile_is_found(text, found):
    assert [(each.condition, each.lines) for each in conditionals(text)] == found


def test_kept_lines_follow_the_markers():
    text = '# 1 "a.c"\nx;\n\n# 1 "gr\\303\\266\\"ße.h" 1\n# 9 "a.c" 2\ny;\nz;\n'.encode()
    assert kept_lines(text) == {"a.c": {1, 9, 10}, 'grö"ße.h': set()}
