file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.cpp)
list(REMOVE_ITEM core_sources ${kernel_sources})

find_package(Threads REQUIRED)
add_library(metricore_core OBJECT ${core_sources})
target_link_libraries(metricore_core PUBLIC Threads::Threads)

# Most of a file's compile time goes to the headers that it shares with its neighbours. So a folder
# is one batch, and file-local names must differ within a folder.
set_target_properties(metricore_core PROPERTIES UNITY_BUILD ${METRICORE_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS core_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME family)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${family})
endforeach()
# It includes the system's headers, whose macros must not reach its neighbours.
set_source_files_properties(runtime/system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" METRICORE_X86_64)
set(METRICORE_MARCH_PREFIX -march=x86-64-v CACHE STRING "The flag for a CPU level, less its number")

if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # Its `flatten` inlines only one level, and a loop with a call in it keeps its sums in memory.
  set(kernel_options "SHELL:-mllvm -inline-threshold=2000")
  set(avx512_options -mprefer-vector-width=512) # Or it splits each vector in halves.
endif()

function(add_kernel_level level)
  add_library(kernels_${level} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${level} PRIVATE METRICORE_LEVEL=${level})
  target_compile_options(kernels_${level} PRIVATE -fno-exceptions ${kernel_options} ${ARGN})
  if(METRICORE_X86_64)
    target_precompile_headers(kernels_${level} PRIVATE <immintrin.h> <type_traits> <utility>)
  endif()
  target_sources(metricore_core INTERFACE $<TARGET_OBJECTS:kernels_${level}>)
endfunction()

add_kernel_level(baseline)
if(METRICORE_X86_64)
  add_kernel_level(avx2 ${METRICORE_MARCH_PREFIX}3)
  add_kernel_level(avx512 ${METRICORE_MARCH_PREFIX}4 ${avx512_options})
endif()
