description: The source of GoogleTest and GoogleMock
sources:
  - type: apt
    packages: googletest
    without: "*"
trim:
  keep: usr/src/googletest
  drop: usr/src/googletest/*/{test,samples}
isolate: false
paths:
  project: usr/src/googletest
  gtest: usr/src/googletest/googletest
  gmock: usr/src/googletest/googlemock
checks:
  - run: [ls, "${project}/CMakeLists.txt", "${gtest}/src/gtest-all.cc", "${gmock}/src/gmock-all.cc"]
