# Included after a runner's project(). It adds an executable that uses the runner's library, and
# whose "link" only writes the command down: crossproof links, with and without the harness.
include_guard(GLOBAL)

function(crossproof_add_probe)
  set(answers "${CMAKE_BINARY_DIR}/crossproof")
  if(NOT TARGET "${CROSSPROOF_ENGINE}")
    get_directory_property(known BUILDSYSTEM_TARGETS)
    list(JOIN known ", " known)
    message(FATAL_ERROR
      "The project has no target '${CROSSPROOF_ENGINE}'. Its top folder has: ${known}")
  endif()

  get_target_property(type "${CROSSPROOF_ENGINE}" TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_custom_target(crossproof_probe)
    add_dependencies(crossproof_probe "${CROSSPROOF_ENGINE}")
    file(GENERATE OUTPUT "${answers}/executable" CONTENT "$<TARGET_FILE:${CROSSPROOF_ENGINE}>")
    return()
  endif()

  set(language C)
  set(source "${answers}/probe.c")
  if(CMAKE_CXX_COMPILER_LOADED)
    set(language CXX)
    set(source "${answers}/probe.cpp")
  endif()
  file(CONFIGURE OUTPUT "${source}" CONTENT "extern int crossproof_probe;\n")
  file(CONFIGURE OUTPUT "${answers}/record.sh" CONTENT [[printf '%s\0' "$@" > "${0%/*}/link"]] @ONLY)

  add_executable(crossproof_probe EXCLUDE_FROM_ALL "${source}")
  target_link_options(crossproof_probe BEFORE PRIVATE "-Wl,--crossproof-start")
  target_link_libraries(crossproof_probe PRIVATE "${CROSSPROOF_ENGINE}")
  foreach(kept IN LISTS CROSSPROOF_KEEP CROSSPROOF_LINK_TOO)
    if(TARGET "${kept}")
      target_link_libraries(crossproof_probe PRIVATE "${kept}")
    endif()
  endforeach()
  if(CROSSPROOF_LINK_WHOLE AND type STREQUAL "STATIC_LIBRARY")
    target_link_libraries(crossproof_probe PRIVATE
      -Wl,--whole-archive "$<TARGET_FILE:${CROSSPROOF_ENGINE}>" -Wl,--no-whole-archive)
  endif()
  # An engine is compiled as the library's own files are, since a definition may change a layout.
  if(CROSSPROOF_PRIVATE_FLAGS)
    target_include_directories(crossproof_probe PRIVATE
      "$<TARGET_PROPERTY:${CROSSPROOF_ENGINE},INCLUDE_DIRECTORIES>")
    target_compile_definitions(crossproof_probe PRIVATE
      "$<TARGET_PROPERTY:${CROSSPROOF_ENGINE},COMPILE_DEFINITIONS>")
  endif()
  set_target_properties(crossproof_probe PROPERTIES
    C_LINKER_LAUNCHER "/bin/sh;${answers}/record.sh"
    CXX_LINKER_LAUNCHER "/bin/sh;${answers}/record.sh")

  foreach(answer IN ITEMS includes:INCLUDE_DIRECTORIES defines:COMPILE_DEFINITIONS)
    string(REPLACE ":" ";" answer "${answer}")
    list(POP_FRONT answer file property)
    file(GENERATE OUTPUT "${answers}/${file}"
      CONTENT "$<JOIN:$<TARGET_PROPERTY:crossproof_probe,${property}>,\n>"
      CONDITION "$<COMPILE_LANGUAGE:${language}>")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL crossproof_add_probe)
