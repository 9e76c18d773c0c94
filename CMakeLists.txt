cmake_minimum_required(VERSION 3.20)
project(metricore LANGUAGES CXX)

option(METRICORE_WERROR "Treat compiler warnings as errors" OFF)
option(METRICORE_UNITY "Compile in batches, for a quick clean build; turn off for quick rebuilds" ON)
option(METRICORE_PYTHON "Build the Python extension as well as the core" ON)
option(METRICORE_TESTS "Build the core's own tests, which need doctest" OFF)

if(MSVC)
  message(FATAL_ERROR "The kernels need the vector extensions of GCC or Clang. Install with pip, "
                      "which brings Clang along, or use the toolchain file cmake/zig.cmake.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation could inline a kernel into code that runs on an older CPU.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

include_directories(cpp)
# No contraction: a fused multiply-add would give each CPU level its own last bits.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wno-psabi)
if(METRICORE_WERROR)
  add_compile_options(-Werror)
endif()

# No target is defined here, since each pip install deletes the object files of this top folder.
add_subdirectory(cpp/metricore)
if(METRICORE_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
if(METRICORE_TESTS)
  add_subdirectory(tests/cpp)
endif()
