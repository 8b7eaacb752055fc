#include "manifest/patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "core/values/convert.h"
#include "manifest/connector_kind.h"
#include "manifest/draft.h"
#include "manifest/read_filter.h"

namespace reknit {
namespace manifest {
namespace {

class Patcher {
 public:
  Patcher(ManifestDocument& document, Problems& problems)
      : document_(document), connectors_(document.connectors), problems_(problems) {}

  // A patch may name what the one before it made, so the first that is wrong ends the work.
  void apply(const YamlNode& patch) {
    const YamlNode::Entry* reference = patch.find("connector");
    if (reference == nullptr || !reference->value->is_scalar()) {
      problems_.fail(patch.where, "a patch needs 'connector'",
                     "write a list, as in '- {connector: NAME, time_filter: {...}}'");
    }
    const std::size_t index = find(reference->value->name());
    const Connector& old = connectors_[index];
    const YamlTree old_tree(old.definition, problems_);
    YamlNode changes = patch;
    std::erase_if(changes.entries, [&](const auto& entry) { return entry.key == reference->key; });
    const ConnectorKind& kind = kind_of(old);
    put(index, overlay(*placed_at(patch.where, old_tree.root()), changes, kind), kind);
  }

  void replace(const std::string& reference, const YamlNode& definition) {
    const std::size_t index = find({reference});
    const ConnectorKind* kind = kind_of(definition, problems_);
    problems_.throw_if_any();
    put(index, definition, *kind);
  }

  void add(const YamlNode& definition) {
    const ConnectorKind* kind = kind_of(definition, problems_);
    problems_.throw_if_any();
    const WrittenConnector written =
        read_connector(definition, *kind, {document_.source_folder, problems_});
    if (!index_of_connector(connectors_, written.connector.hash)) {
      connectors_.push_back(written.connector);
      put(connectors_.size() - 1, definition, *kind);
    } else if (written.resource) {
      bind(written.resource, written.connector.hash);
    }
  }

  void bind(const Name& resource, const std::string& reference) {
    Connector& connector = connectors_[find({reference})];
    if (!connector.feeds(resource.text)) feed(connector, resource);
    problems_.throw_if_any();
  }

 private:
  std::size_t find(const Name& reference) {
    const auto index = index_of_connector(connectors_, reference.text);
    if (!index) report_unknown_connector(reference, connectors_, problems_);
    problems_.throw_if_any();
    return *index;
  }

  // A mistake in a field that the patch keeps is still the patch's doing.
  const YamlNode* placed_at(Position where, const YamlNode& node) {
    YamlNode& copy = copies_.emplace_back(node);
    copy.where = where;
    for (const YamlNode*& item : copy.items) item = placed_at(where, *item);
    for (auto& [key, value] : copy.entries) {
      key = placed_at(where, *key);
      value = placed_at(where, *value);
    }
    return &copy;
  }

  void put(std::size_t index, const YamlNode& definition, const ConnectorKind& kind) {
    WrittenConnector written =
        read_connector(definition, kind, {document_.source_folder, problems_});
    Connector& next = written.connector;
    inherit(next, connectors_[index]);
    if (written.resource && !next.feeds(written.resource.text)) feed(next, written.resource);
    problems_.throw_if_any();

    for (const Connector& other : connectors_) {
      if (&other == &connectors_[index]) continue;
      if (other.hash == next.hash) {
        problems_.fail(definition.where,
                       fmt::format("this would repeat the connector '{}'", other.label()),
                       "two connectors must differ in more than their names");
      }
      if (!next.name.empty() && other.name == next.name) {
        problems_.fail(written.name.where,
                       fmt::format("another connector is named '{}'", next.name),
                       "choose another name");
      }
    }
    connectors_[index] = std::move(next);
    for (const Connector& connector : connectors_) {
      check_parent(connector, connectors_, definition.where, problems_);
    }
    problems_.throw_if_any();
  }

  static void inherit(Connector& next, const Connector& old) {
    if (next.name.empty()) next.name = old.name;
    if (next.proxy.empty()) next.proxy = old.proxy;
    next.resources = old.resources;
    next.written_hash = old.written_hash;
    auto* file = std::get_if<FileConnector>(&next.spec);
    const auto* old_file = std::get_if<FileConnector>(&old.spec);
    if (file != nullptr && old_file != nullptr && !file->has_own_encoding &&
        !old_file->has_own_encoding) {
      file->options.encoding = old_file->options.encoding;
    }
  }

  void feed(Connector& connector, const Name& resource) {
    std::vector<std::string> names;
    names.reserve(document_.resources.size());
    for (const Resource& known : document_.resources) names.push_back(known.name);
    const auto found = std::find(names.begin(), names.end(), resource.text);
    auto* file = std::get_if<FileConnector>(&connector.spec);
    if (found == names.end()) {
      if (!names.empty()) problems_.unknown(resource, "resource", names);
    } else if (const std::string& encoding = document_.resources[found - names.begin()].encoding;
               file != nullptr && !file->has_own_encoding && !encoding.empty()) {
      file->options.encoding = encoding;
    }
    connector.resources.push_back(resource.text);
    std::erase_if(document_.unfed,
                  [&](const auto& entry) { return entry.resource == resource.text; });
  }

  ManifestDocument& document_;
  std::vector<Connector>& connectors_;
  Problems& problems_;
  std::deque<YamlNode> copies_;
};

}  // namespace
}  // namespace manifest

ManifestDocument patched(ManifestDocument document, std::string_view text,
                         const std::string& path) {
  manifest::Problems problems(path);
  const manifest::YamlTree tree(text, problems);
  problems.throw_if_any();
  const manifest::YamlNode& root = tree.root();
  problems.limit(root.items.size(), "patches", root.where);
  for (const auto* patch : root.is_list() || root.is_null() ? root.items : std::vector{&root}) {
    manifest::Patcher(document, problems).apply(*patch);
  }
  return document;
}

ManifestDocument patched_from(ManifestDocument document, const std::string& path) {
  return patched(std::move(document), manifest::read_manifest_text(path, "patches"), path);
}

ManifestDocument with_connector_replaced(ManifestDocument document, const std::string& name_or_hash,
                                         std::string_view definition) {
  manifest::Problems problems("connector.yaml");
  const manifest::YamlTree tree(definition, problems);
  manifest::Patcher(document, problems).replace(name_or_hash, tree.root());
  return document;
}

ManifestDocument with_connector_added(ManifestDocument document, std::string_view definition) {
  manifest::Problems problems("connector.yaml");
  const manifest::YamlTree tree(definition, problems);
  manifest::Patcher(document, problems).add(tree.root());
  return document;
}

ManifestDocument with_resource_bound(ManifestDocument document, const std::string& resource,
                                     const std::string& name_or_hash) {
  manifest::Problems problems("bindings");
  manifest::Patcher(document, problems).bind({resource}, name_or_hash);
  return document;
}

std::string json_of_definition(std::string_view definition) {
  manifest::Problems problems("connector.yaml");
  return to_text(manifest::read_literal(manifest::YamlTree(definition, problems).root()).node());
}

}  // namespace reknit
