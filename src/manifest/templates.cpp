#include "manifest/templates.h"

#include "manifest/connector_kind.h"

namespace reknit::manifest {
namespace {

constexpr std::string_view merged_keys = "params headers row_annotations";

}  // namespace

Templates::Templates(Fields& bindings, Problems& problems) : problems_(problems) {
  const YamlNode* all = bindings.find("connector_templates");
  if (all != nullptr && all->is_mapping()) {
    problems.limit(all->entries.size(), "templates", all->where);
    for (const auto& [key, value] : all->entries) add(key->name(), *value);
    return;
  }
  const std::vector<const YamlNode*> items = bindings.list("connector_templates");
  problems.limit(items.size(), "templates", bindings.where("connector_templates"));
  for (const YamlNode* item : items) {
    if (const YamlNode::Entry* name = item->find("name")) {
      add(bindings.name_in("name", *name->value), *item);
    } else {
      problems.error(item->where, "a template needs 'name'", "add 'name: ...', for 'base' to use");
    }
  }
}

void Templates::add(const Name& name, const YamlNode& fields) {
  if (!fields.is_mapping()) {
    problems_.error(fields.where, "a template must be a mapping", "write a connector's fields");
  } else if (const YamlNode::Entry* base = fields.find("base")) {
    problems_.error(base->key->where, "a template cannot extend another", "write its fields out");
  }
  const auto [first, is_new] = by_name_.emplace(name.text, &copy_without(fields, "name"));
  if (name && !is_new) problems_.repeated(name, "the template", first->second->where);
}

YamlNode& Templates::copy_without(const YamlNode& mapping, std::string_view key) {
  YamlNode& copy = made_.emplace_back(mapping);
  std::erase_if(copy.entries, [&](const YamlNode::Entry& entry) { return entry.key->text == key; });
  return copy;
}

const YamlNode* Templates::expand(const YamlNode& connector) {
  const YamlNode::Entry* base = connector.find("base");
  if (base == nullptr) return &connector;
  YamlNode& own = copy_without(connector, "base");
  if (base->value->is_null()) return &own;
  const auto found = by_name_.find(base->value->text);
  if (found == by_name_.end()) {
    std::vector<std::string> names;
    names.reserve(by_name_.size());
    for (const auto& [name, fields] : by_name_) names.push_back(name);
    problems_.unknown(base->value->name(), "template", names);
    return nullptr;
  }
  const YamlNode& inherited = *found->second;
  if (inherited.find("base") != nullptr) return nullptr;

  for (YamlNode::Entry& entry : own.entries) {
    const YamlNode::Entry* under = inherited.find(entry.key->text);
    if (under != nullptr && has_word(merged_keys, entry.key->text) && entry.value->is_mapping()) {
      entry.value = &made_.emplace_back(overlay(*under->value, *entry.value, {}));
    }
  }
  // The kind, which tells the spellings of each key, may show in either of the two.
  const ConnectorKind* kind = kind_of(overlay(inherited, own, {}), problems_);
  return kind == nullptr ? nullptr : &made_.emplace_back(overlay(inherited, own, *kind));
}

}  // namespace reknit::manifest
