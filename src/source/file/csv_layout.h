#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/file_connector.h"
#include "source/file/csv_syntax.h"
#include "source/text/record_parser.h"

namespace reknit {

// How one CSV file is written, and where it keeps what the mapping reads.
struct CsvLayout {
  struct Field {
    std::string name;  // As the mapping spells it.
    std::size_t column = 0;
  };

  CsvDialect dialect;
  std::size_t column_count = 0;
  std::vector<Field> fields;
  std::string header;          // As written. Empty if the file has none.
  std::size_t rows_begin = 0;  // The offset at which the title and the header have ended.
};

// The start of a file's text, without its byte order mark.
struct CsvHead {
  std::string path;
  std::string_view text;
  bool is_whole_file = false;
  bool is_tsv = false;
};

// Finds the header and the delimiter. Throws a `source` error if the rows cannot be mapped.
CsvLayout find_csv_layout(const CsvHead& head, const FileOptions& options,
                          const MappedFields& fields, const Warn& warn);

ParserFactory csv_parsers(CsvLayout layout, const FileOptions& options);

}  // namespace reknit
