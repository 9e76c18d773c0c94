find_package(Python 3.11 REQUIRED COMPONENTS Development.Module)
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)

# pip unpacks pybind11 in a new folder for each install, which would compile every binding again.
file(GLOB_RECURSE pybind11_headers RELATIVE ${pybind11_INCLUDE_DIR} ${pybind11_INCLUDE_DIR}/pybind11/*.h)
foreach(header IN LISTS pybind11_headers)
  configure_file(${pybind11_INCLUDE_DIR}/${header} include/${header} COPYONLY)
endforeach()

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
if(SKBUILD_SOABI)
  set(Python_SOABI ${SKBUILD_SOABI}) # Which is right when cross-compiling, too.
endif()
python_add_library(_metricore MODULE WITH_SOABI ${binding_sources})
target_include_directories(_metricore SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(_metricore PRIVATE metricore_core)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # daemon_threads.cpp has the reason.
  target_link_options(_metricore PRIVATE LINKER:--wrap=__gxx_personality_v0)
endif()

# Parsing pybind11 is most of a binding file's compile time.
if(METRICORE_UNITY)
  set_target_properties(_metricore PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
else()
  target_precompile_headers(_metricore PRIVATE <pybind11/numpy.h> <pybind11/stl.h>)
endif()
set_source_files_properties(module.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS METRICORE_VERSION="${SKBUILD_PROJECT_VERSION}")

install(TARGETS _metricore DESTINATION metricore)
