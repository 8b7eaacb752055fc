add_executable(bare_parse EXCLUDE_FROM_ALL bare_parse.cpp)
target_link_libraries(bare_parse PRIVATE simdjson::simdjson)
