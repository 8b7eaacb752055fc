#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/value.h"
#include "reknit/export.h"

namespace reknit::exporting {

class Snapshot;

// One way of writing a graph, for one export.
class Format {
 public:
  virtual ~Format() = default;

  virtual std::string_view name() const = 0;
  // Whether what stands at the path is an earlier export, and so may be replaced.
  virtual bool is_export(const std::string& path) const = 0;

  // These say why the format cannot carry a thing, as in "it is an empty list", or return nothing
  // if it can. They see all that write() will.
  virtual std::string_view admit_type(const std::string& name) = 0;
  virtual std::string_view admit_property(const std::string& name, const Value& value,
                                          bool is_on_edge) = 0;

  // Creates the file or the folder.
  virtual void write(Snapshot& snapshot, const std::string& path) = 0;
  virtual std::string import_command() const { return {}; }
};

std::unique_ptr<Format> make_format(ExportFormat format);
std::unique_ptr<Format> make_neo4j_admin();
std::unique_ptr<Format> make_graphml();

}  // namespace reknit::exporting
