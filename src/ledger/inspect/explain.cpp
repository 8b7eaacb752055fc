#include "ledger/inspect/explain.h"

#include <algorithm>
#include <map>

#include "core/element_json.h"
#include "core/lookup.h"
#include "core/properties.h"
#include "ledger/fold.h"
#include "ledger/history.h"
#include "ledger/inspect/reject_list.h"
#include "ledger/trail.h"

namespace reknit {
namespace {

// What one part of an owner says of one element, as it waits in the sorter.
struct Testimony {
  enum class Kind : std::uint8_t { mention, declaration, unique_values, values };

  std::string element;
  Kind kind{};
  std::string properties;
  std::string owner;       // Packed, without its claims.
  bool is_repeat = false;  // After upserts an owner has several claims on one element.
};

void fields(auto& archive, Testimony& testimony) {
  archive(testimony.element, testimony.kind, testimony.properties, testimony.owner,
          testimony.is_repeat);
}

Knowledge knowledge_in(const WaitingRow& row) {
  Knowledge knowledge;
  for (const auto& [vertex, has_arrived] : row.missing) knowledge.missing[vertex] = has_arrived;
  for (const auto& [lookup, matches] : row.answers) knowledge.matches[lookup] = matches;
  return knowledge;
}

class Inquiry {
 public:
  Inquiry(const Explainer& explainer, const std::string& vertex)
      : with_(explainer),
        store_(explainer.ledger.store()),
        catalog_(explainer.ledger.catalog()),
        schema_(explainer.schema),
        vertex_(vertex),
        hidden_(store_),
        testimonies_(explainer.scratch) {}

  Explanation run() {
    told_.type = element_type(schema_, vertex_).name;
    told_.key_json = key_json(schema_, vertex_);
    told_.description = describe_element(schema_, vertex_);
    hear_owners();
    list_own_rejects();
    Fold vertices(store_, Table::vertex);
    const Folded* folded = vertices.read_next(schema_, vertex_);
    const Standing standing = folded != nullptr ? folded->after : Standing();

    Fold edges(store_, Table::edge);
    for (SortedReader heard = testimonies_.read(); heard.valid();) {
      const std::string element = unpack<Testimony>(heard.value()).element;
      if (element == vertex_) {
        tell(heard, element, standing.properties, told_);
      } else if (ExplainedEdge* edge = add_to(told_.edges)) {
        name_edge(element, *edge);
        const Folded* stored = edges.read_next(schema_, element);
        tell(heard, element, stored != nullptr ? stored->after.properties : "", *edge);
      }
      while (heard.has_prefix(element)) heard.next();
    }
    choose_state(standing);
    list_refusals();
    return std::move(told_);
  }

 private:
  // Null if the list is full.
  template <typename Item>
  Item* add_to(Excerpt<Item>& excerpt) const {
    const std::size_t most = with_.options.most_items;
    return ++excerpt.count <= most || most == 0 ? &excerpt.items.emplace_back() : nullptr;
  }

  bool touches(std::string_view element) const {
    if (!is_edge(element)) return element == vertex_;
    const EdgeEnds ends = ends_of(schema_, element);
    return ends.source == vertex_ || ends.target == vertex_;
  }

  void hear_owners() {
    const std::string_view key = key_of(vertex_);
    Cursor owners = store_.cursor(Table::owner);
    Cursor waiting = store_.cursor(Table::missing);
    for (owners.seek({}); owners.valid(); owners.next()) {
      const Owner owner = Owner::from(owners.value());
      // An owner may know the key only from the answer to a lookup.
      const std::string_view row = waiting.find(owners.key()) ? waiting.value() : "";
      if (owner.claims.find(key) == std::string_view::npos &&
          row.find(key) == std::string_view::npos) {
        continue;
      }
      hear(owners.key(), owner, row.empty() ? WaitingRow() : unpack<WaitingRow>(row));
    }
  }

  void hear(std::string_view id, const Owner& owner, const WaitingRow& row) {
    const Knowledge knowledge = knowledge_in(row);
    bool gives_values = false;
    for_each_part(owner, [&](const Owner& part) {
      ++speaker_;
      for_each_claim(part.claims, [&](const Claim& claim) {
        if (claim.element != vertex_) return;
        note(id, part, claim);
        gives_values = gives_values || !claim.properties.empty();
      });
      const Resolution resolved = resolve(schema_, part.claims, knowledge);
      for_each_claim(resolved.claims, [&](const Claim& claim) {
        if (touches(claim.element) &&
            !(is_edge(claim.element) && hidden_.hides(schema_, claim.element)))
          note(id, part, claim);
      });
    });
    if (gives_values && !is_own(id)) list_rejects_of(id);

    for (const MissingEnd& end : row.ends) {
      if (!is_edge(end.claimed)) continue;
      const EdgeEnds ends = ends_of(schema_, end.claimed);
      if (!leads_here(ends.source, knowledge) && !leads_here(ends.target, knowledge)) continue;
      if (Reject* reject = add_to(told_.waiting)) {
        *reject = describe_reject(schema_, end);
        reject->resource = catalog_[end.resource].name;
      }
    }
  }

  bool leads_here(const std::string& end, const Knowledge& knowledge) const {
    const auto found = knowledge.matches.find(end);
    if (found == knowledge.matches.end() || type_of(end) != type_of(vertex_)) return end == vertex_;
    return std::ranges::any_of(found->second,
                               [&](const Match& match) { return match.key == key_of(vertex_); });
  }

  // They sort as the fold ranks them, with the winner first.
  void note(std::string_view id, Owner owner, const Claim& claim) {
    using Kind = Testimony::Kind;
    const Layer layer = layer_of(claim);
    Testimony testimony{std::string(claim.element), Kind::mention, std::string(claim.properties)};
    if (is_edge(claim.element) || claim.has(claim::declares | claim::own))
      testimony.kind = Kind::declaration;
    if (!claim.properties.empty())
      testimony.kind = layer == Layer::unique ? Kind::unique_values : Kind::values;
    std::string key = testimony.element;
    key.push_back(static_cast<char>(index_of(Kind::values) - index_of(testimony.kind)));
    if (!claim.properties.empty()) put_rank(key, id, owner, claim);
    put_fixed(key, testimony.kind == Kind::values ? ~speaker_ : speaker_, sizeof speaker_);
    const std::pair statement(speaker_, testimony.element);
    testimony.is_repeat = std::exchange(last_statement_, statement) == statement;
    owner.claims = {};
    owner.put(testimony.owner);
    testimonies_.add(key, pack(testimony));
  }

  Occasion occasion_of(std::uint64_t epoch) const {
    const PastRun* run = run_of_epoch(with_.history, epoch);
    return {epoch, run != nullptr ? std::optional(*run) : std::nullopt};
  }

  Supplier supplier_of(std::string_view packed) const {
    const Owner owner = Owner::from(packed);
    const Supply& supply = owner.supply;
    // What was adopted has no line.
    const bool is_adopted =
        (owner.digest.is_adopted || owner.digest.mapping == 0) && owner.line == 0;
    Supplier supplier{
        occasion_of(supply.epoch), catalog_[owner.digest.resource].name,
        is_adopted ? std::string(owner.origin) : position_of(owner.origin, owner.line)};
    if (is_adopted) return supplier;
    supplier.records = supply.records;
    supplier.keeps_earlier = supply.keeps_earlier;
    if (supply.records > 1)
      supplier.last_position = position_of(supply.last_origin, supply.last_line);
    return supplier;
  }

  std::string json_of(const Property& property, std::string_view packed) const {
    if (packed.empty()) return "null";
    if (property.is_sensitive && !with_.options.show_values) return R"("***")";
    Value value;
    ByteReader in(packed);
    read_value(in, value);
    std::string json;
    put_json_value(json, value);
    return json;
  }

  void tell(SortedReader& heard, const std::string& element, std::string_view folded,
            ExplainedElement& told) {
    const ElementType& type = element_type(schema_, element);
    std::map<std::string, ExplainedProperty> properties;
    bool has_unique_values = false;
    for (; heard.has_prefix(element); heard.next()) {
      auto testimony = unpack<Testimony>(heard.value());
      const bool is_mention = testimony.kind == Testimony::Kind::mention;
      Excerpt<Supplier>& list = is_mention ? told_.mentions : told.suppliers;
      if (Supplier* supplier = testimony.is_repeat ? nullptr : add_to(list))
        *supplier = supplier_of(testimony.owner);
      const bool is_ignored = testimony.kind == Testimony::Kind::unique_values &&
                              std::exchange(has_unique_values, true);
      zip_properties(testimony.properties, folded, [&](PropertyId id, auto given, auto value) {
        if (given.empty()) return;
        const Property& declared = type.property(id);
        ExplainedProperty& property = properties[declared.name];
        if (property.name.empty()) property = {declared.name, json_of(declared, value)};
        const bool counts = given == value || (is_set(given) && !is_ignored);
        GivenValue* entry = add_to(counts ? property.supplied : property.overridden);
        if (entry == nullptr) return;
        std::string plain;
        put_property(plain, id, given);
        make_sets_lists(plain);
        *entry = {json_of(declared, PropertyReader(plain).value()), supplier_of(testimony.owner)};
      });
    }
    for (auto& entry : properties) told.properties.push_back(std::move(entry.second));
  }

  void name_edge(const std::string& element, ExplainedEdge& edge) const {
    const ElementType& type = element_type(schema_, element);
    const EdgeEnds ends = ends_of(schema_, element);
    const auto end_json = [&](const std::string& end) {
      std::string json;
      JsonObject object(json);
      object.text("vertex", element_type(schema_, end).name).field("key") += key_json(schema_, end);
      object.close();
      return json;
    };
    edge.description = describe_element(schema_, element);
    edge.relation = type.name;
    edge.source_json = end_json(ends.source);
    edge.target_json = end_json(ends.target);
    ByteReader values(
        key_of(element).substr(key_of(ends.source).size() + key_of(ends.target).size()));
    JsonObject identity(edge.identity_json);
    for (const PropertyId id : type.key)
      identity.field(type.property(id).name) += json_of(type.property(id), take_value(values));
    identity.close();
    if (!type.key.empty()) edge.description += " " + edge.identity_json;
  }

  // What the ids of the vertex's own owners in this resource start with. Empty if it has none.
  std::string own_prefix(const ResourcePlan& resource) const {
    return own_owner_id(resource, without_version(schema_, vertex_));
  }

  bool is_own(std::string_view id) const {
    const ResourcePlan* resource = with_.plan.find(resource_of(id));
    const std::string prefix = resource != nullptr ? own_prefix(*resource) : "";
    return !prefix.empty() && id.starts_with(prefix);
  }

  void list_own_rejects() {
    const std::uint64_t others = told_.rejects.count;
    for (const ResourcePlan& resource : with_.plan.resources) {
      if (const std::string prefix = own_prefix(resource); !prefix.empty()) list_rejects_of(prefix);
    }
    has_own_rejects_ = told_.rejects.count > others;
  }

  void list_rejects_of(std::string_view owner) {
    Cursor rows = store_.cursor(Table::reject);
    for (rows.seek(owner); rows.has_prefix(owner); rows.next()) {
      Reject* reject = add_to(told_.rejects);
      if (reject == nullptr) continue;
      *reject = describe_reject(unpack<StoredRejection>(rows.value()));
      reject->resource = catalog_[resource_of(owner)].name;
      if (!with_.options.show_values) reject->value.clear();
    }
  }

  void list_refusals() {
    Cursor rows = store_.cursor(Table::unapplied);
    for (rows.seek({}); rows.valid(); rows.next()) {
      Reject* reject = touches(rows.key()) ? add_to(told_.rejects) : nullptr;
      if (reject != nullptr) *reject = describe_refusal(schema_, rows.key(), rows.value());
    }
  }

  void choose_state(const Standing& standing) {
    using State = Explanation::State;
    const bool is_hidden = hidden_.hides(schema_, vertex_);
    if (!is_hidden && (standing.is_claimed() || standing.is_kept)) {
      told_.state = standing.is_declared() ? State::present : State::key_only;
      return;
    }
    if (!is_hidden && (standing.is_external || store_.get(Table::foreign, vertex_))) {
      told_.state = State::external;
      return;
    }
    if (const auto epoch = departure_of(store_, schema_, vertex_))
      told_.deletion = occasion_of(*epoch);
    told_.state = has_own_rejects_              ? State::rejected
                  : is_hidden || told_.deletion ? State::deleted
                  : told_.mentions.count > 0    ? State::awaited
                                                : State::unknown;
  }

  const Explainer& with_;
  const Store& store_;
  const Catalog& catalog_;
  const Schema& schema_;
  const std::string& vertex_;
  const HiddenVertices hidden_;
  Sorter testimonies_;
  std::uint64_t speaker_ = 0;  // Counts the parts of owners.
  std::pair<std::uint64_t, std::string> last_statement_;
  Explanation told_;
  bool has_own_rejects_ = false;
};

}  // namespace

Explanation Explainer::explain(const std::string& vertex) const {
  return Inquiry(*this, vertex).run();
}

}  // namespace reknit
