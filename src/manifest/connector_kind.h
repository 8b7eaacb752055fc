#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector.h"
#include "manifest/fields.h"

// Reads one connector, for a manifest or a patch. Each kind has a file that defines its
// ConnectorKind, and an entry in the list in connector_kind.cpp.
namespace reknit::manifest {

struct ConnectorContext {
  std::string folder;  // Where relative paths start.
  Problems& problems;
};

struct ConnectorReading {
  ConnectorSpec spec;
  std::string substance;  // Differs whenever the spec does, wherever the manifest is kept.
};

struct ConnectorKind {
  std::string_view name;
  Place place{};
  std::string_view marks;  // Any of these keys makes a connector one of this kind.
  std::string_view keys;   // As Fields takes them, without those that all kinds have.
  ConnectorReading (*read)(Fields& fields, const ConnectorContext& context) = nullptr;
};

extern const ConnectorKind file_kind;
extern const ConnectorKind table_kind;
extern const ConnectorKind api_kind;
extern const ConnectorKind kafka_kind;

const ConnectorKind& kind_of(const Connector& connector);
const ConnectorKind& kind_named(std::string_view name);
// Null if its keys are those of a kind that is refused, which is then reported.
const ConnectorKind* kind_of(const YamlNode& mapping, Problems& problems);

// The mapping's `conn_proxy`.
Name read_proxy(Fields& fields);
// The mapping's `row_annotations`.
Literal read_annotations(Fields& fields);
std::string substance_of(const Literal& literal);

struct WrittenConnector {
  Connector connector;  // With no resources yet.
  Name name;
  Name resource;
  Position where;
  bool is_sound = false;
};

WrittenConnector read_connector(const YamlNode& mapping, const ConnectorKind& kind,
                                const ConnectorContext& context);

// The entries of `top`, after those of `bottom` that they do not replace under any spelling.
YamlNode overlay(const YamlNode& bottom, const YamlNode& top, const ConnectorKind& kind);

// Reports a `parent` that is none of the connectors, or is not fit to be one.
void check_parent(const Connector& connector, const std::vector<Connector>& connectors,
                  Position where, Problems& problems);

// Reports a reference that names none of the connectors.
void report_unknown_connector(const Name& reference, const std::vector<Connector>& connectors,
                              Problems& problems);

}  // namespace reknit::manifest
