cmake_minimum_required(VERSION 3.20)
project(metricore LANGUAGES CXX)

option(METRICORE_WERROR "Treat compiler warnings as errors" OFF)
option(METRICORE_UNITY "Compile in batches, for a quick clean build; turn off for quick rebuilds" ON)
option(METRICORE_PYTHON "Build the Python extension as well as the core" ON)
option(METRICORE_TESTS "Build the core's own tests, which need doctest" OFF)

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

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/metricore/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS cpp/metricore/kernels/*.cpp)
list(REMOVE_ITEM core_sources ${kernel_sources})

find_package(Threads REQUIRED)
add_library(metricore_core STATIC ${core_sources})
target_link_libraries(metricore_core PUBLIC Threads::Threads)

# Most of a file's compile time goes to the headers that it shares with its neighbours. So a folder
# is one batch, and file-local names must differ within a folder.
set_target_properties(metricore_core PROPERTIES UNITY_BUILD ${METRICORE_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS core_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME family)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${family})
endforeach()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" METRICORE_X86_64)

function(add_kernel_level level)
  add_library(kernels_${level} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${level} PRIVATE METRICORE_LEVEL=${level})
  target_compile_options(kernels_${level} PRIVATE -fno-exceptions ${ARGN})
  if(METRICORE_UNITY AND METRICORE_X86_64)
    target_precompile_headers(kernels_${level} PRIVATE <immintrin.h> <type_traits> <utility>)
  endif()
  target_sources(metricore_core PRIVATE $<TARGET_OBJECTS:kernels_${level}>)
endfunction()

add_kernel_level(baseline)
if(METRICORE_X86_64)
  add_kernel_level(avx2 -march=x86-64-v3)
  add_kernel_level(avx512 -march=x86-64-v4)
endif()

if(METRICORE_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_metricore NO_EXTRAS ${binding_sources})
  target_link_libraries(_metricore PRIVATE metricore_core)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # cpp/bindings/daemon_threads.cpp has the reason.
    target_link_options(_metricore PRIVATE LINKER:--wrap=__gxx_personality_v0)
  endif()
  # Parsing pybind11 is most of a binding file's compile time.
  set_target_properties(_metricore PROPERTIES UNITY_BUILD ${METRICORE_UNITY} UNITY_BUILD_BATCH_SIZE 12)
  set_source_files_properties(cpp/bindings/module.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_DEFINITIONS METRICORE_VERSION="${SKBUILD_PROJECT_VERSION}")
  install(TARGETS _metricore DESTINATION metricore)
endif()

if(METRICORE_TESTS)
  add_subdirectory(tests/cpp)
endif()
