#include "export/format.h"

#include "core/text.h"
#include "reknit/error.h"

namespace reknit {

ExportFormat export_format_named(std::string_view name) {
  const std::string word = to_lower_ascii(name);
  if (word == "neo4j-admin") return ExportFormat::neo4j_admin;
  if (word == "graphml") return ExportFormat::graphml;
  const std::string guess = did_you_mean(word, {"neo4j-admin", "graphml"});
  throw Error(ErrorKind::manifest, "the export format '" + std::string(name) + "' is not supported",
              guess.empty() ? "use 'neo4j-admin' or 'graphml'; `dump` prints JSON lines" : guess);
}

std::unique_ptr<exporting::Format> exporting::make_format(ExportFormat format) {
  return format == ExportFormat::graphml ? make_graphml() : make_neo4j_admin();
}

}  // namespace reknit
