#include <fmt/core.h>

#include <algorithm>

#include "manifest/edge_choices.h"
#include "manifest/edge_lookup.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

template <typename Named>
void store_as(Named& named, const std::string& stored) {
  const std::string declared = named.manifest_name();
  named.name = stored;
  named.alias = declared == stored ? "" : declared;
}

class ProfileReader {
 public:
  ProfileReader(Draft& draft, Problems& problems)
      : draft_(draft), stored_(draft.stored_schema), problems_(problems) {}

  void read(const YamlNode* node) {
    Fields fields(
        node, Place::db_profile,
        "vertex_storage_names vertex_property_names vertex_indexes edge_specs target_namespace",
        problems_);
    draft_.target_namespace = fields.name("target_namespace").text;
    // A spec may make an edge type from a template, so they come before the schema is copied.
    std::vector<EdgeSpec> specs;
    for (const YamlNode* spec : fields.list("edge_specs")) {
      // An entry with a purpose describes a copy of the edge that no load writes.
      const YamlNode::Entry* purpose = spec->find("purpose");
      if (purpose == nullptr || purpose->value->is_null()) specs.push_back(read_edge_spec(*spec));
    }
    share_open_properties(draft_.schema);
    for (const DraftVertexType& vertex : draft_.schema.vertices)
      stored_.vertices.push_back(with_lookups(vertex));
    for (const DraftEdgeType& edge : draft_.schema.edges) stored_.edges.push_back(edge.type);

    read_labels(fields);
    for_each_vertex(fields, "vertex_property_names",
                    [&](VertexType& type, Fields& own, const std::string& key) {
                      rename_properties({&type}, own.pairs(key));
                    });
    for_each_vertex(fields, "vertex_indexes",
                    [&](VertexType& type, Fields& own, const std::string& key) {
                      add_indexes({&type}, own.list(key));
                    });
    // What a spec says of one relation wins over what another says of all.
    for (const bool has_relation : {false, true}) {
      for (EdgeSpec& spec : specs) {
        if (static_cast<bool>(spec.reference.relation) == has_relation) apply(spec);
      }
    }
    for (VertexType& type : stored_.vertices) use_stored_names(type);
    for (EdgeType& type : stored_.edges) use_stored_names(type);
    check_clashes();
  }

 private:
  using Types = std::vector<ElementType*>;

  struct EdgeSpec {
    Fields fields;
    EdgeReference reference;
    bool is_named = false;
  };

  // A name that the manifest chose, to be checked once all are known.
  struct Renaming {
    Name stored;
    const ElementType* type = nullptr;
    enum class Kind : std::uint8_t { label, relation, property } kind{};
  };

  EdgeSpec read_edge_spec(const YamlNode& node) {
    Fields fields(&node, Place::edge_spec,
                  "source target relation relation_name property_names indexes purpose", problems_);
    fields.require("source target");
    const auto source = draft_.schema.resolve(fields.name("source"), problems_);
    const auto target = draft_.schema.resolve(fields.name("target"), problems_);
    if (!source || !target) return {std::move(fields)};
    const EdgeReference reference{*source, *target, fields.name("relation"), {}, node.where};
    if (reference.relation) find_or_make_edge(draft_.schema, reference, problems_);
    return {std::move(fields), reference, true};
  }

  void apply(EdgeSpec& spec) {
    if (!spec.is_named) return;
    const DraftSchema& schema = draft_.schema;
    std::vector<std::size_t> edges = find_edges(schema, spec.reference, problems_);
    const std::optional<std::size_t> open =
        spec.reference.relation
            ? std::nullopt
            : template_between(schema, spec.reference.source, spec.reference.target);
    if (open) {
      std::erase_if(
          edges, [&](std::size_t edge) { return edge != *open && schema.edges[edge].is_declared; });
    }
    if (edges.empty()) return;
    Types types;
    for (const std::size_t edge : edges) types.push_back(&stored_.edges[edge]);
    rename_properties(types, spec.fields.pairs("property_names"));
    add_indexes(types, spec.fields.list("indexes"));
    const Name name = spec.fields.name("relation_name");
    if (!name) return;
    if (const auto edge = open ? open : only_edge(schema, edges, name.where, problems_)) {
      store_as(stored_.edges[*edge], name.text);
      renamings_.push_back({name, &stored_.edges[*edge], Renaming::Kind::relation});
    }
  }

  void read_labels(Fields& fields) {
    for (const auto& [name, label] : fields.pairs("vertex_storage_names")) {
      const std::optional<VertexTypeId> id = draft_.schema.resolve(name, problems_);
      if (!id) continue;
      store_as(stored_.vertices[index_of(*id)], label.text);
      renamings_.push_back({label, &stored_[*id], Renaming::Kind::label});
    }
  }

  // Calls visit(type, fields, key) for each entry of a mapping whose keys are vertex types.
  template <typename Visit>
  void for_each_vertex(Fields& parent, std::string_view key, const Visit& visit) {
    for (const YamlNode::Entry& entry : parent.mapping(key)) {
      const std::optional<VertexTypeId> id = draft_.schema.resolve(entry.key->name(), problems_);
      if (!id || !draft_.schema.vertices[index_of(*id)].is_whole) continue;
      Fields own(entry, Place::db_profile, problems_);
      visit(stored_.vertices[index_of(*id)], own, entry.key->text);
    }
  }

  // Reports a name that none of the types has.
  bool is_property_of(const Types& types, const Name& name) {
    std::vector<std::string> known;
    for (const ElementType* type : types) {
      if (type->find_declared(name.text)) return true;
      for (const Property& property : type->properties) known.push_back(property.manifest_name());
    }
    problems_.unknown(name, "property", known);
    return false;
  }

  void rename_properties(const Types& types, const std::vector<std::pair<Name, Name>>& names) {
    for (const auto& [name, stored] : names) {
      if (name.text == sync_hash_name || stored.text == sync_hash_name) {
        refuse_sync_hash(stored, "be renamed, or be another property's name", problems_);
        continue;
      }
      if (!is_property_of(types, name)) continue;
      for (ElementType* type : types) {
        const std::optional<PropertyId> id = type->find_declared(name.text);
        if (!id) continue;
        store_as(type->properties[index_of(*id)], stored.text);
        renamings_.push_back({stored, type, Renaming::Kind::property});
      }
    }
  }

  void add_indexes(const Types& types, const std::vector<const YamlNode*>& nodes) {
    for (const YamlNode* node : nodes) {
      Fields fields(node, Place::index, "fields unique", problems_);
      fields.require("fields");
      if (fields.flag("unique", false)) {
        problems_.warn(
            fields.where("unique"), "this index is made, but it is not unique",
            "only a key is kept unique; put these fields in the identity, or remove 'unique'");
      }
      const std::vector<Name> names = fields.names("fields");
      for (const Name& name : names) is_property_of(types, name);
      for (ElementType* type : types) {
        const auto has = [&](const Name& name) {
          return type->find_declared(name.text).has_value();
        };
        if (!names.empty() && std::all_of(names.begin(), names.end(), has))
          type->indexes.push_back({texts_of(names)});
      }
    }
  }

  static void use_stored_names(ElementType& type) {
    for (Index& index : type.indexes) {
      for (std::string& name : index.properties)
        name = type.property(type.find_declared(name).value()).name;
    }
  }

  void check_clashes() {
    for (const auto& [stored, type, kind] : renamings_) {
      const auto count_in = [&name = stored.text](const auto& all, const auto& is_rival) {
        return std::count_if(all.begin(), all.end(), [&](const auto& other) {
          return other.name == name && is_rival(other);
        });
      };
      const auto always = [](const auto&) { return true; };
      const auto has_same_ends = [edge = type](const EdgeType& other) {
        const auto* own = static_cast<const EdgeType*>(edge);
        return other.source == own->source && other.target == own->target;
      };
      if (kind == Renaming::Kind::label && count_in(stored_.vertices, always) > 1) {
        report_clash(stored, "vertex types");
      } else if (kind == Renaming::Kind::property && count_in(type->properties, always) > 1) {
        report_clash(stored, "properties of one type");
      } else if (kind == Renaming::Kind::relation && count_in(stored_.edges, has_same_ends) > 1) {
        report_clash(stored, "relations between the same types");
      }
    }
  }

  void report_clash(const Name& stored, std::string_view things) {
    problems_.error(stored.where,
                    fmt::format("two {} would be stored as '{}'", things, stored.text),
                    "give each its own name");
  }

  Draft& draft_;
  Schema& stored_;
  Problems& problems_;
  std::vector<Renaming> renamings_;
};

}  // namespace

void read_profile(Draft& draft, Problems& problems) {
  ProfileReader(draft, problems).read(draft.profile);
}

}  // namespace reknit::manifest
