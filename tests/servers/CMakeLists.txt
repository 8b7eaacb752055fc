find_package(GTest REQUIRED)

# tests/test_server_clients.py runs it beside the servers.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(servers_test EXCLUDE_FROM_ALL ${sources})
target_include_directories(servers_test PRIVATE ../unit)
target_compile_options(servers_test PRIVATE -O0)
target_link_libraries(servers_test PRIVATE reknit_target GTest::gtest_main)
target_include_directories(servers_test SYSTEM PRIVATE ${ASIO_INCLUDE})
