#pragma once

#include <string>
#include <string_view>

// What other readers borrow from simdjson, whose header only json_parser.cpp includes.
namespace reknit {

bool is_utf8(std::string_view bytes);

// UTF-16 can pass for UTF-8 that is full of NULs.
inline bool is_text(std::string_view bytes) {
  return is_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
}

// The value of a JSON string, given with its quotes. Empty if it is malformed.
std::string json_string_value(const std::string& quoted);

}  // namespace reknit
