#include <fmt/core.h>

#include <set>

#include "core/text.h"
#include "manifest/connector_kind.h"
#include "manifest/stages.h"
#include "manifest/templates.h"

namespace reknit::manifest {
namespace {

class BindingsReader {
 public:
  BindingsReader(Draft& draft, Problems& problems)
      : draft_(draft), connectors_(draft.connectors), problems_(problems) {}

  void read(const YamlNode* node) {
    Fields fields(
        node, Place::bindings,
        "connectors resource_connector connector_connection conn_proxy connector_templates",
        problems_);
    const std::vector<const YamlNode*> nodes = fields.list("connectors");
    problems_.limit(nodes.size(), "connectors", fields.where("connectors"));
    has_all_connectors_ = !nodes.empty() || fields.is_sound();
    Templates templates(fields, problems_);
    for (const YamlNode* item : nodes) add_connector(templates.expand(*item));
    for (const YamlNode* item : fields.list("resource_connector")) read_pairing(item);
    for (const YamlNode* item : fields.list("connector_connection")) read_connection(item);

    const std::string default_proxy = read_proxy(fields).text;
    std::set<const Connector*> parents;
    for (const Connector& connector : connectors_)
      parents.insert(parent_of(connector, connectors_));
    for (std::size_t index = 0; index < connectors_.size(); ++index) {
      Connector& connector = connectors_[index];
      if (has_all_connectors_) check_parent(connector, connectors_, notes_[index].where, problems_);
      if (connector.proxy.empty()) connector.proxy = default_proxy;
      if (!connector.resources.empty() || parents.contains(&connector)) continue;
      problems_.warn(notes_[index].where, "this connector feeds no resource",
                     "name one with 'resource_name'");
    }
  }

 private:
  struct Notes {
    Position where;
    const DraftResource* encoding_giver = nullptr;
  };

  void add_connector(const YamlNode* node) {
    const ConnectorKind* kind = node == nullptr ? nullptr : kind_of(*node, problems_);
    if (kind == nullptr) {
      has_all_connectors_ = false;
      return;
    }
    WrittenConnector written = read_connector(*node, *kind, {draft_.folder, problems_});
    if (!written.name && !written.is_sound) has_all_connectors_ = false;
    if (const auto first = index_of_connector(connectors_, written.connector.hash);
        first && written.is_sound) {
      problems_.error(
          written.where,
          fmt::format("this connector repeats the one on line {}", notes_[*first].where.line),
          "keep one, and feed more resources from it with 'resource_connector'");
    }
    if (const auto first = index_of_connector(connectors_, written.name.text)) {
      problems_.repeated(written.name, "the connector", notes_[*first].where);
      has_all_connectors_ = false;
    }
    if (!written.is_sound) written.connector.hash.clear();
    connectors_.push_back(std::move(written.connector));
    notes_.push_back({written.where});
    feed(connectors_.size() - 1, written.resource, find_resource(written.resource));
  }

  void read_pairing(const YamlNode* node) {
    Fields fields(node, Place::resource_connector, "resource connector", problems_);
    fields.require("resource connector");
    const Name name = fields.name("resource");
    const DraftResource* resource = find_resource(name);
    if (const auto index = find_connector(fields.name("connector"))) feed(*index, name, resource);
  }

  void read_connection(const YamlNode* node) {
    Fields fields(node, Place::connector_connection, "connector conn_proxy", problems_);
    fields.require("connector conn_proxy");
    const Name proxy = read_proxy(fields);
    const auto index = find_connector(fields.name("connector"));
    if (!index || !proxy) return;
    std::string& known = connectors_[*index].proxy;
    if (!known.empty() && known != proxy.text) {
      problems_.error(proxy.where, "this connector already has a connection", "keep one of them");
    }
    known = proxy.text;
  }

  std::optional<std::size_t> find_connector(const Name& reference) {
    const auto index = index_of_connector(connectors_, reference.text);
    if (reference && !index && has_all_connectors_) {
      report_unknown_connector(reference, connectors_, problems_);
    }
    return index;
  }

  const DraftResource* find_resource(const Name& name) {
    if (!name) return nullptr;
    for (const DraftResource& resource : draft_.resources) {
      if (resource.resource.name == name.text) return &resource;
    }
    if (draft_.has_all_resources) {
      std::vector<std::string> names;
      names.reserve(draft_.resources.size());
      for (const DraftResource& known : draft_.resources) names.push_back(known.resource.name);
      problems_.unknown(name, "resource", names);
    }
    return nullptr;
  }

  // Bindings that stand alone have only the name.
  void feed(std::size_t index, const Name& name, const DraftResource* resource) {
    Connector& connector = connectors_[index];
    if (!name || connector.feeds(name.text)) return;
    connector.resources.push_back(name.text);
    if (resource == nullptr) return;
    auto* file = std::get_if<FileConnector>(&connector.spec);
    if (file == nullptr || file->has_own_encoding || !resource->encoding) return;
    const DraftResource*& giver = notes_[index].encoding_giver;
    if (giver == nullptr) {
      giver = resource;
      file->options.encoding = resource->encoding.text;
    } else if (to_lower_ascii(file->options.encoding) != to_lower_ascii(resource->encoding.text)) {
      problems_.error(
          resource->encoding.where,
          fmt::format("'{}' reads the same files in another encoding", giver->resource.name),
          "set 'encoding' on their connector");
    }
  }

  Draft& draft_;
  std::vector<Connector>& connectors_;
  std::vector<Notes> notes_;  // One for each connector.
  Problems& problems_;
  bool has_all_connectors_ = true;
};

}  // namespace

void read_bindings(const YamlNode* node, Draft& draft, Problems& problems) {
  BindingsReader(draft, problems).read(node);
}

}  // namespace reknit::manifest
