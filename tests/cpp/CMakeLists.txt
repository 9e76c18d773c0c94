find_path(DOCTEST_FOLDER doctest.h PATH_SUFFIXES doctest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.cpp)
add_executable(core_tests main.cpp ${test_sources})
target_include_directories(core_tests SYSTEM PRIVATE ${DOCTEST_FOLDER})
target_compile_definitions(core_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(core_tests PRIVATE metricore_core)
set_target_properties(core_tests PROPERTIES UNITY_BUILD ${METRICORE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
# It is only doctest itself. At -O0, zig would add a sanitizer.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-O0;-fno-sanitize=undefined")
