#include "reknit/explanation.h"

#include "core/clock.h"
#include "core/report_json.h"

namespace reknit {
namespace {

template <typename Item, typename Put>
void put_excerpt(JsonObject& object, const std::string& name, const Excerpt<Item>& excerpt,
                 const Put& put) {
  put_objects(object.field(name), excerpt.items, put);
  if (excerpt.count > excerpt.items.size())
    object.number("more_" + name, excerpt.count - excerpt.items.size());
}

void put_occasion(JsonObject& object, const Occasion& occasion) {
  object.number("epoch", occasion.epoch);
  if (!occasion.run) return;
  object.text("run_id", occasion.run->run_id).text("command", occasion.run->command);
  object.text("started", utc_text(occasion.run->started_ms));
}

void put_supplier(JsonObject& object, const Supplier& supplier) {
  object.text("resource", supplier.resource).text("position", supplier.position);
  if (supplier.records > 1)
    object.number("records", supplier.records).text("last_position", supplier.last_position);
  if (supplier.keeps_earlier) object.field("keeps_earlier") += "true";
  put_occasion(object, supplier);
}

void put_given(JsonObject& object, const GivenValue& given) {
  object.field("value") += given.value_json;
  put_supplier(object, given.supplier);
}

void put_explained(JsonObject& object, const ExplainedElement& element) {
  put_excerpt(object, "suppliers", element.suppliers, put_supplier);
  JsonObject properties(object.field("properties"));
  for (const ExplainedProperty& property : element.properties) {
    JsonObject entry(properties.field(property.name));
    entry.field("value") += property.value_json;
    put_excerpt(entry, "supplied", property.supplied, put_given);
    put_excerpt(entry, "overridden", property.overridden, put_given);
    entry.close();
  }
  properties.close();
}

void put_explained_edge(JsonObject& object, const ExplainedEdge& edge) {
  object.text("edge", edge.relation).field("source") += edge.source_json;
  object.field("target") += edge.target_json;
  object.field("identity") += edge.identity_json;
  put_explained(object, edge);
}

void put_rejects(JsonObject& object, const std::string& name, const Excerpt<Reject>& rejects) {
  std::string list;
  for (const Reject& reject : rejects.items)
    list += (list.empty() ? "" : ",") + reject.to_json(!reject.value.empty());
  object.field(name) += "[" + list + "]";
  if (rejects.count > rejects.items.size())
    object.number("more_" + name, rejects.count - rejects.items.size());
}

}  // namespace

std::string Explanation::to_json() const {
  std::string out;
  JsonObject object(out);
  object.text("vertex", type).field("key") += key_json;
  object.text("state", name_of(state));
  if (deletion) {
    JsonObject occasion(object.field("deletion"));
    put_occasion(occasion, *deletion);
    occasion.close();
  }
  put_explained(object, *this);
  put_excerpt(object, "mentions", mentions, put_supplier);
  put_excerpt(object, "edges", edges, put_explained_edge);
  put_rejects(object, "waiting", waiting);
  put_rejects(object, "rejects", rejects);
  object.close();
  return out;
}

}  // namespace reknit
