# GoogleTest on bare metal. The first run builds the C++ library for each core.
models:
  - {path: saturate_test.cpp, runner: operator-tests}
define:
  runners:
    operator-tests:
      standalone: true
      tools: [googletest]
      cmake: {folder: ., target: saturate_test}
      variables: {GOOGLETEST: "${googletest.project}"}
