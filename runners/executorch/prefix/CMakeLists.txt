# Stands for an ExecuTorch that is installed already: the wheel's, or a project's own.
cmake_minimum_required(VERSION 3.28)
project(crossproof_executorch C CXX)

if(NOT EXECUTORCH_PREFIX)
  message(FATAL_ERROR "There is no ExecuTorch for ${CROSSPROOF_TARGET}. In the runner's `targets`, "
    "set the variable EXECUTORCH_PREFIX to where yours is installed.")
endif()
list(APPEND CMAKE_PREFIX_PATH "${EXECUTORCH_PREFIX}")
find_package(executorch CONFIG PATHS "${EXECUTORCH_PREFIX}" NO_DEFAULT_PATH QUIET)
if(NOT executorch_CONSIDERED_CONFIGS)
  message(FATAL_ERROR "${EXECUTORCH_PREFIX} holds no executorch-config.cmake. "
    "EXECUTORCH_PREFIX is the folder that `cmake --install` filled.")
elseif(NOT executorch_FOUND)
  # The package gives up at the first library that it does not find, and does not say which.
  get_cmake_property(searches CACHE_VARIABLES)
  list(FILTER searches INCLUDE REGEX "^LIB_")
  foreach(search IN LISTS searches)
    if(NOT ${search})
      string(REGEX REPLACE "^LIB_" "" library "${search}")
      message(FATAL_ERROR "${EXECUTORCH_PREFIX} lacks the library ${library}, which its "
        "executorch-config.cmake requires. Build and install that too, or build from the source "
        "tree with `engine: executorch`.")
    endif()
  endforeach()
  message(FATAL_ERROR "${executorch_CONSIDERED_CONFIGS} finds its installation incomplete. "
    "${executorch_NOT_FOUND_MESSAGE}")
endif()

add_library(runtime INTERFACE)
if(TARGET executorch::runtime) # The wheel. Its libraries are shared, and keep themselves.
  target_link_libraries(runtime INTERFACE executorch::runtime executorch::kernels_optimized
    executorch::kernels_quantized $<TARGET_NAME_IF_EXISTS:executorch::backend_xnnpack>)
else()
  target_link_libraries(runtime INTERFACE executorch)
  target_include_directories(runtime INTERFACE ${EXECUTORCH_INCLUDE_DIRS})
  # A backend's operator library replaces the portable one: both would register the same names.
  if(NOT CROSSPROOF_KEEP)
    foreach(operators IN ITEMS portable_ops_lib quantized_ops_lib)
      if(TARGET ${operators})
        target_link_libraries(runtime INTERFACE ${operators})
        target_link_options(runtime INTERFACE
          "LINKER:--whole-archive,$<TARGET_FILE:${operators}>,--no-whole-archive")
      endif()
    endforeach()
  endif()
endif()
# For libraries in the prefix that the package does not export as targets.
target_link_directories(runtime INTERFACE "${EXECUTORCH_PREFIX}/lib" "${EXECUTORCH_PREFIX}/lib64")
