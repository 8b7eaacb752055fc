#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace reknit {

enum class FileFormat { csv, tsv, json_lines, json, parquet };

// How to read a file. What is unset is taken from the file's name or content.
struct FileOptions {
  std::optional<FileFormat> format;
  std::string encoding = "UTF-8";
  std::vector<std::string> null_values;
  std::optional<char> decimal;
  std::string records_path;         // JSON: the dotted path of the array of records.
  bool fields_in_any_case = false;  // JSON: top-level fields match as a table's columns do.

  std::optional<char> delimiter;
  char quote = '"';
  std::optional<char> escape;
  std::vector<std::string> columns;  // For a file with no header.
  std::optional<std::size_t> skip_rows;
};

struct FileConnector {
  std::string folder;  // `sub_path`, resolved.
  std::string regex;   // Searched in each file's name.
  FileOptions options;
  bool has_own_encoding = false;  // Otherwise it takes that of its resources.
};

}  // namespace reknit
