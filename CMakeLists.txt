cmake_minimum_required(VERSION 3.22)
project(reknit VERSION 0.1.0 LANGUAGES C CXX)

option(REKNIT_TESTS "Build the unit tests" ON)
option(REKNIT_PYTHON "Define the Python module, which needs pybind11" OFF)
option(REKNIT_FUZZ "Define the fuzzers, which need Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The same objects go into the program and into shared libraries, at the program's speed.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
# Otherwise the order of includes decides how Asio allocates, and two files can disagree.
add_compile_definitions(ASIO_NO_DEPRECATED ASIO_DISABLE_STD_ALIGNED_ALLOC)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# Elsewhere, another compiler's new warning should not stop the build, nor a pip install in a
# user's own CI.
if(REKNIT_WERROR OR ("$ENV{CI}" AND NOT SKBUILD))
  add_compile_options(-Werror)
endif()
# GCC 12 sees an overlap in every `"text" + std::string` (GCC bug 105329), and doubts the strings
# in aggregates.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(package cpp-httplib fmt hiredis libcurl libmariadb libpq libutf8proc libxxhash libzstd
                openssl rdkafka re2 rocksdb sqlite3 yaml-cpp zlib)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()
find_package(simdjson REQUIRED)
find_package(CLI11 REQUIRED)
find_path(ASIO_INCLUDE asio/ssl.hpp REQUIRED)

# One library for each folder of src/. What a folder links is all that it may use.
function(reknit_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(reknit_${name} STATIC ${sources})
  target_include_directories(reknit_${name} PUBLIC include src)
  target_link_libraries(reknit_${name} PUBLIC ${ARGN})
endfunction()

reknit_folder(core PkgConfig::fmt PkgConfig::libutf8proc PkgConfig::libxxhash PkgConfig::re2
              PkgConfig::openssl Threads::Threads)
reknit_folder(manifest reknit_core PkgConfig::yaml-cpp PkgConfig::re2)
reknit_folder(source reknit_core simdjson::simdjson PkgConfig::re2 PkgConfig::zlib PkgConfig::libzstd
              PkgConfig::libpq PkgConfig::libmariadb PkgConfig::sqlite3 PkgConfig::libcurl
              PkgConfig::rdkafka ${CMAKE_DL_LIBS})
reknit_folder(cast reknit_core)
reknit_folder(ledger reknit_core PkgConfig::rocksdb PkgConfig::libzstd)
reknit_folder(target reknit_core PkgConfig::sqlite3 simdjson::simdjson PkgConfig::hiredis
              PkgConfig::openssl)
target_include_directories(reknit_target SYSTEM PRIVATE ${ASIO_INCLUDE})
reknit_folder(export reknit_core PkgConfig::re2)
reknit_folder(infer reknit_source PkgConfig::re2)
reknit_folder(run reknit_manifest reknit_source reknit_cast reknit_ledger reknit_target reknit_export
              reknit_infer PkgConfig::cpp-httplib)
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS src/*)
set(digest_source ${PROJECT_BINARY_DIR}/source_code_digest.cpp)
add_custom_command(OUTPUT ${digest_source} DEPENDS ${all_sources}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${digest_source} -P cmake/source_code_digest.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
target_sources(reknit_run PRIVATE ${digest_source})
set_property(SOURCE ${digest_source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
reknit_folder(cli reknit_run CLI11::CLI11)
target_compile_definitions(reknit_cli PRIVATE REKNIT_VERSION="${PROJECT_VERSION}")
# Nothing in these runs for each record, and they take long to optimise.
foreach(folder manifest cli)
  target_compile_options(reknit_${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
# Instrumented code takes longer still.
foreach(folder export infer run cli)
  target_compile_options(reknit_${folder} PRIVATE $<$<CONFIG:Sanitized>:-O0>)
endforeach()
file(READ schema/manifest.schema.json manifest_schema)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS schema/manifest.schema.json)
configure_file(cmake/manifest_schema.cpp.in manifest_schema.cpp @ONLY)
target_sources(reknit_cli PRIVATE ${PROJECT_BINARY_DIR}/manifest_schema.cpp)
set_property(SOURCE ${PROJECT_BINARY_DIR}/manifest_schema.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(reknit src/main.cpp)
target_link_libraries(reknit PRIVATE reknit_cli)
# Started under this name, the program is `reknit ingest`.
add_custom_command(TARGET reknit POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink reknit $<TARGET_FILE_DIR:reknit>/ingest)

if(REKNIT_PYTHON)
  add_subdirectory(python)
endif()

# A wheel holds the Python package and nothing else.
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(REKNIT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/servers)
  add_subdirectory(tests/simulator)
  add_subdirectory(tests/fuzz)
  add_subdirectory(bench)
  # Every build defines it, so that the linter knows how it is compiled.
  add_library(c11_threads OBJECT EXCLUDE_FROM_ALL tests/sanitizers/c11_threads.cpp)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
    target_link_libraries(reknit PRIVATE c11_threads)
  endif()
endif()
