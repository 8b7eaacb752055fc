#include <fmt/core.h>

#include <algorithm>

#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

class KeyRuleReader {
 public:
  KeyRuleReader(Fields& fields, VertexType& type, Problems& problems)
      : fields_(fields), type_(type), problems_(problems) {}

  KeyRule read() {
    const std::vector<Name> hashed = fields_.names("hash_identity_properties");
    if (!hashed.empty() && choose("hash_identity_properties", KeyRule::Kind::hashed)) {
      rule_.branches.push_back({.fields = declare_all(hashed)});
    }
    const YamlNode* funnel = fields_.find("identity_funnel");
    if (funnel != nullptr && choose("identity_funnel", KeyRule::Kind::hashed)) read_funnel(*funnel);
    if (fields_.flag("assigned", false)) choose("assigned", KeyRule::Kind::assigned);
    if (fields_.flag("blank", false)) choose("blank", KeyRule::Kind::blank);
    if (rule_.kind != KeyRule::Kind::fields) declare_key();
    return std::move(rule_);
  }

 private:
  bool choose(std::string_view key, KeyRule::Kind kind) {
    if (!chosen_.empty()) {
      fields_.error(fields_.where(key),
                    fmt::format("a vertex type has both '{}' and '{}'", chosen_, key), "keep one");
      return false;
    }
    chosen_ = key;
    rule_.kind = kind;
    return true;
  }

  std::vector<std::string> declare_all(const std::vector<Name>& names) {
    for (const Name& name : names) {
      if (name.text == sync_hash_name) refuse_sync_hash(name, "be part of a key", problems_);
      if (type_.property(declare(type_, name, problems_)).is_sensitive) is_sensitive_ = true;
      sources_.push_back(name);
    }
    return texts_of(names);
  }

  void read_funnel(const YamlNode& node) {
    Fields funnel(&node, Place::funnel, "branches include_branch_id digest", problems_);
    funnel.require("branches");
    funnel.choice<bool>("digest", {{"sha256", true}});
    const bool hashes_id = funnel.flag("include_branch_id", true);
    std::map<std::string, Position> seen;
    for (const YamlNode* item : funnel.list("branches")) {
      Fields branch(item, Place::funnel_branch, "id fields when_all_present", problems_);
      branch.require("id fields");
      const Name id = branch.name("id");
      if (const auto [first, is_new] = seen.emplace(id.text, id.where); id && !is_new) {
        problems_.repeated(id, "the branch", first->second);
      }
      const std::vector<std::string> names = declare_all(branch.names("fields"));
      const std::vector<std::string> gates = declare_all(branch.names("when_all_present"));
      if (names.empty() && branch.is_sound())
        branch.error(branch.where("fields"), "a branch has no fields", "name those to hash");
      rule_.branches.push_back({hashes_id ? id.text : "", names, gates.empty() ? names : gates});
    }
    if (rule_.branches.empty() && funnel.is_sound()) {
      funnel.error(funnel.where("branches"), "'identity_funnel' has no branches",
                   "write [{id: name, fields: [a]}]");
    }
  }

  // The key is in `id`, and under the name that `identity` gives it too.
  void declare_key() {
    const Name id{std::string(made_key_name), fields_.where(chosen_)};
    const std::vector<Name> identity = fields_.names("identity");
    if (identity.size() > 1) {
      fields_.error(identity[1].where,
                    fmt::format("'{}' makes one value, so 'identity' can have one field", chosen_),
                    "name the field to store it in, or remove 'identity'");
    }
    const Name& key = identity.empty() ? id : identity[0];
    for (const Name* name : {&key, &id}) {
      Property& property = type_.properties[index_of(declare(type_, *name, problems_))];
      const bool is_hash = rule_.kind == KeyRule::Kind::hashed;
      if (property.type != PropertyType::untyped && property.type != PropertyType::text &&
          (is_hash || property.type != PropertyType::uuid)) {
        fields_.error(name->where,
                      fmt::format("'{}' holds the key that '{}' makes, so it cannot be {}",
                                  name->text, chosen_, type_name(property.type)),
                      "remove its type");
      }
      property.type = is_hash ? PropertyType::text : PropertyType::uuid;
      // Few values can be found again from their hash.
      property.is_sensitive = property.is_sensitive || is_sensitive_;
    }
    for (const Name& source : sources_) {
      if (source.text != key.text && source.text != id.text) continue;
      fields_.error(source.where,
                    fmt::format("'{}' holds the hash, so it cannot be hashed", source.text),
                    "give the property another name, and map the field to it with 'from'");
    }
    add_key(type_, key, problems_);
  }

  Fields& fields_;
  VertexType& type_;
  Problems& problems_;
  KeyRule rule_;
  std::string_view chosen_;
  std::vector<Name> sources_;
  bool is_sensitive_ = false;
};

}  // namespace

KeyRule read_key_rule(Fields& fields, VertexType& type, Problems& problems) {
  KeyRule rule = KeyRuleReader(fields, type, problems).read();
  type.key_recipe = recipe_of(rule);
  return rule;
}

}  // namespace reknit::manifest
