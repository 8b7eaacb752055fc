#include "run/adoption.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/element.h"
#include "ledger/intake_writer.h"
#include "ledger/vertex_rows.h"
#include "reknit/error.h"

namespace reknit {
namespace {

constexpr std::string_view origin = "the target";

// All that is adopted is in the target, so there is nothing to ask it.
class NoQuestions final : public GraphProbe {
 public:
  bool has_vertices(const Schema& /*schema*/, VertexTypeId /*type*/) override { return false; }
  std::vector<std::optional<std::string>> find(const Schema& /*schema*/, VertexTypeId /*type*/,
                                               const std::vector<std::string>& keys) override {
    return std::vector<std::optional<std::string>>(keys.size());
  }
  void scan_vertices(const Schema& /*schema*/, VertexTypeId /*type*/,
                     const std::function<void()>& /*restart*/,
                     const VertexVisitor& /*visit*/) override {}
};

// Turns each element into a record: of its exclusive owner if it has one, or else of its own.
class Adoption {
 public:
  Adoption(Epoch& epoch, const Binding& binding, bool was_written_by_reknit)
      : epoch_(epoch),
        schema_(epoch.catalog.schema),
        plan_(binding.plan),
        charges_(was_written_by_reknit ? charges_of_own_work(binding, epoch.catalog)
                                       : binding.charges(epoch.catalog)),
        was_written_by_reknit_(was_written_by_reknit),
        intake_(epoch.scratch, Intake::Keeps::nothing),
        writer_(intake_, epoch.catalog) {
    plan_.patches = plan_.adopts = true;
    for (std::size_t index = 0; index < binding.pipelines.size(); ++index) {
      epoch.catalog[plan_.resources[index].id].is_unread_since_adoption = true;
      epoch.catalog[plan_.resources[index].id].positions.clear();
      learn_ownership(binding.pipelines[index], index);
    }
    if (plan_.resources.size() == binding.pipelines.size()) {
      plan_.resources.push_back(
          {.id = epoch.catalog.follow_resource(std::string(adopted_resource_name), {},
                                               Catalog::Renewal::never)});
      epoch.tally.by_resource.emplace_back();
    }
    for (ResourcePlan& resource : plan_.resources) {
      resource.stands_alone = true;
    }
  }

  std::set<std::string> run(TargetCopy& copy) {
    Comparison{epoch_.store, epoch_.catalog, charges_}.run(copy, [&](const Difference& difference) {
      if (difference.kind != Difference::Kind::extra) return;
      is_edge(difference.element) ? adopt_edge(difference) : adopt_vertex(difference);
    });
    writer_.flush();
    NoQuestions probe;
    epoch_.outbox.mute();
    epoch_.work_out(plan_, intake_, probe);
    epoch_.tally = {};
    return std::move(warnings_);
  }

 private:
  struct EdgeOwner {
    std::size_t resource;
    std::size_t key_field;  // Of the edge's key: where its owner's starts.
  };

  void learn_ownership(const Pipeline& pipeline, std::size_t resource) {
    const bool is_exclusive = pipeline.ownership == Ownership::exclusive;
    if (is_exclusive) vertex_owners_[*pipeline.owner_type] = resource;
    for_each_level(pipeline.root, [&](const LevelProgram& level) {
      for (const EdgeProgram& edge : level.edges) {
        const auto key_field =
            is_exclusive ? owner_key_field(edge, *pipeline.owner_type) : std::nullopt;
        if (key_field) edge_owners_[edge.type] = {resource, *key_field};
      }
    });
  }

  std::optional<std::size_t> owner_key_field(const EdgeProgram& edge, VertexTypeId owned) const {
    const std::size_t source_fields = schema_[edge.source_type].key.size();
    for (std::size_t index = 0; index < edge.key_feeds.size(); ++index) {
      const EdgeFeed& feed = edge.key_feeds[index];
      if (feed.holds_owner_key && schema_[edge.type].property(feed.property).type ==
                                      schema_[owned].property(schema_[owned].key[0]).type) {
        return source_fields + schema_[edge.target_type].key.size() + index;
      }
    }
    if (edge.source_type == owned) return 0;
    return edge.target_type == owned ? std::optional(source_fields) : std::nullopt;
  }

  // No record could ever match such a vertex, so it would be doubled and then removed.
  void check_key(std::string_view vertex) {
    const VertexType& type = schema_[VertexTypeId{type_of(vertex)}];
    ByteReader key(key_of(vertex));
    for (const PropertyId id : type.key) {
      const Property& field = type.property(id);
      const ValueKind kind = kind_of(take_value(key));
      const bool is_number = kind == ValueKind::integer || kind == ValueKind::real;
      if (field.type == PropertyType::untyped && is_number && !was_written_by_reknit_) {
        warnings_.insert(
            fmt::format("the target has numbers as the key '{}' of {}, which text such as a CSV "
                        "file's does not match; declare its type as INT",
                        field.name, type.name));
      }
      const bool wants_number = field.type == PropertyType::integer ||
                                field.type == PropertyType::unsigned_integer ||
                                field.type == PropertyType::real;
      if (wants_number ? is_number : !is_number || field.type != PropertyType::text) continue;
      throw Error(
          ErrorKind::guard,
          fmt::format("the target has {} as the key '{}' of {}, which the manifest declares as {}",
                      is_number ? "a number" : "text", field.name, type.name,
                      type_name(field.type)),
          "declare the type that the target has, or convert its keys first");
    }
  }

  // A vertex with nothing but its key comes in through its edges, if it has any.
  void adopt_vertex(const Difference& vertex) {
    check_key(vertex.element);
    if (vertex.found.empty() && !was_written_by_reknit_) return;
    const VertexTypeId type{type_of(vertex.element)};
    const auto owner = vertex_owners_.find(type);
    const std::string values = VertexValue(schema_[type], vertex.found).values;
    const bool is_unique =
        schema_[type].update_strategy == UpdateStrategy::unique && !values.empty();
    const ClaimFlags declares = claim::declares | (is_unique ? claim::unique : 0);
    if (vertex.found.empty()) {
      claims_.add(vertex.element, claim::creates);
      add(plan_.resources.size() - 1, vertex.element, Ownership::by_key);
    } else if (owner != vertex_owners_.end()) {
      claims_.add(vertex.element, declares | claim::own, values);
      add(owner->second, key_of(vertex.element), Ownership::exclusive);
    } else {
      claims_.add(vertex.element, declares, values);
      add(plan_.resources.size() - 1, {}, Ownership::element);
    }
  }

  void adopt_edge(const Difference& edge) {
    const EdgeEnds ends = ends_of(schema_, edge.element);
    for (const std::string& end : {ends.source, ends.target}) {
      claims_.add(end, claim::creates);
      if (charges_.of(end) == Charge::none) epoch_.writes.put(Table::foreign, end, marker);
    }
    claims_.add(edge.element, 0, edge.found);
    const auto owner = edge_owners_.find(EdgeTypeId{type_of(edge.element)});
    if (owner == edge_owners_.end()) return add(plan_.resources.size() - 1, {}, Ownership::element);

    const auto [resource, key_field] = owner->second;
    ByteReader key(key_of(edge.element));
    for (std::size_t field = 0; field < key_field; ++field) take_value(key);
    add(resource, take_key(key, schema_[*plan_.resources[resource].owner_type]),
        Ownership::exclusive);
  }

  void add(std::size_t resource, std::string_view owner_key, Ownership ownership) {
    record_.owner_key = owner_key;
    claims_.pack(record_.claims);
    Intake::Block*& block = blocks_[{resource, ownership}];
    if (block == nullptr)
      block = &intake_.add_block(plan_.resources[resource].id, ownership, std::string(origin));
    writer_.add(*block, 0, record_, {});
  }

  Epoch& epoch_;
  const Schema& schema_;
  EpochPlan plan_;
  Charges charges_;
  bool was_written_by_reknit_;
  std::map<VertexTypeId, std::size_t> vertex_owners_;
  std::map<EdgeTypeId, EdgeOwner> edge_owners_;

  Intake intake_;
  IntakeWriter writer_;
  std::map<std::pair<std::size_t, Ownership>, Intake::Block*> blocks_;
  std::set<std::string> warnings_;
  ClaimSet claims_;
  CastRecord record_;
};

}  // namespace

Charges charges_of_own_work(const Binding& binding, const Catalog& catalog) {
  Charges charges = binding.charges(catalog);
  for (const Pipeline& pipeline : binding.pipelines) {
    for_each_level(pipeline.root, [&](const LevelProgram& level) {
      for (const VertexProgram& vertex : level.vertices) {
        if (vertex.stance == Stance::declares_if_valued)
          charges.vertices[index_of(vertex.type)] = Charge::values;
      }
    });
  }
  return charges;
}

Charges charges_of_older_work(const Binding& binding, const Catalog& catalog) {
  Charges charges = binding.charges(catalog);
  const Charges widest = charges_of_own_work(binding, catalog);
  for (std::size_t type = 0; type < catalog.vertex_totals.size(); ++type) {
    if (catalog.vertex_totals[type].was_ever_recorded)
      charges.vertices[type] = widest.vertices[type];
  }
  return charges;
}

std::set<std::string> adopt(Epoch& epoch, const Binding& binding, TargetCopy& copy,
                            bool was_written_by_reknit) {
  return Adoption(epoch, binding, was_written_by_reknit).run(copy);
}

}  // namespace reknit
