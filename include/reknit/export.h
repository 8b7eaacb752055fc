#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace reknit {

enum class ExportFormat {
  neo4j_admin,  // A folder of CSV files for `neo4j-admin database import full`.
  graphml,      // One XML file.
};

// Takes "neo4j-admin" or "graphml", and throws a `manifest` error for any other.
ExportFormat export_format_named(std::string_view name);

struct ExportOptions {
  ExportFormat format = ExportFormat::neo4j_admin;
  // Leave out, with a warning, each value that the format cannot carry. Keys are never left out.
  bool skips_unfit = false;
};

struct ExportSummary {
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;
  std::uint64_t skipped_values = 0;
  std::string import_command;  // To run in the folder. Empty for GraphML.
};

}  // namespace reknit
