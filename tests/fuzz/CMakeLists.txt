find_package(GTest REQUIRED)

# Every build replays the seeds, with no fuzzer.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz_test EXCLUDE_FROM_ALL ${sources})
target_compile_options(fuzz_test PRIVATE -O0)
target_compile_definitions(fuzz_test PRIVATE REKNIT_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
target_link_libraries(fuzz_test PRIVATE reknit_manifest reknit_source reknit_target GTest::gtest_main)
add_dependencies(unit_tests fuzz_test)
add_test(NAME fuzz COMMAND fuzz_test --gtest_brief=1)

if(NOT REKNIT_FUZZ)
  return()
endif()

foreach(folder core manifest source target)
  target_compile_options(reknit_${folder} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_library(fuzz_checks STATIC EXCLUDE_FROM_ALL checks.cpp)
target_link_libraries(fuzz_checks PUBLIC reknit_core)

function(fuzzer name source folder)
  configure_file(entry.cpp.in ${name}_entry.cpp @ONLY)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${source} ${name}_entry.cpp)
  target_include_directories(${name}_fuzzer PRIVATE .)
  target_compile_options(${name}_fuzzer PRIVATE -O0 -fsanitize=fuzzer-no-link)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_checks reknit_${folder})
endfunction()

fuzzer(csv files.cpp source)
fuzzer(json files.cpp source)
fuzzer(events events.cpp source)
fuzzer(pgoutput pgoutput.cpp source)
fuzzer(packstream packstream.cpp target)
fuzzer(interval interval.cpp manifest)
fuzzer(manifest manifests.cpp manifest)
fuzzer(property_graph manifests.cpp manifest)
