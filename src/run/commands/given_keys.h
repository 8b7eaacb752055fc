#pragma once

#include <map>
#include <string>
#include <vector>

#include "manifest/document.h"
#include "reknit/options.h"

// The keys by which a user names vertices. A key that cannot be read is a `manifest` error.
namespace reknit {

// Packed values by the name of their identity field.
using NamedKey = std::map<std::string, std::string>;

// The keys that one given key may mean: untyped text such as 7 may also be a number.
using Readings = std::vector<NamedKey>;

const VertexType& type_named(const Schema& schema, const std::string& name);
// The type whose keys are to be read. Those of an RGMapping are as the ledger has settled them.
VertexType keyed_type(ManifestDocument manifest, const Options& options, const std::string& name);

// Each has a text for each identity field. `hint` is for one that has not.
std::vector<Readings> read_keys(const VertexType& type,
                                const std::vector<std::vector<std::string>>& keys,
                                const std::string& hint);
// From a file, or from records that go by that name.
std::vector<Readings> read_keys(const VertexType& type, const std::string& path,
                                const GivenRecords* given);

// For a key without its version's id, what all its versions start with.
std::string element_of(const Schema& schema, VertexTypeId type, const NamedKey& key);

}  // namespace reknit
