#include "ledger/vertex_rows.h"

#include "core/properties.h"
#include "ledger/epoch.h"

namespace reknit {

VertexValue::VertexValue(const VertexType& type, std::string_view properties) {
  for (PropertyReader property(properties); property.valid(); property.next()) {
    const bool is_hash = type.property(property.id()).name == sync_hash_name;
    put_property(is_hash ? hash : values, property.id(), property.value());
  }
}

void send_vertex(OutboxWriter& outbox, Phase phase, std::string_view vertex,
                 const VertexValue& before, const VertexValue& after) {
  std::string old_properties = before.values;
  overlay_properties(old_properties, before.hash);
  outbox.add(phase, vertex, patch_between(old_properties, after.values));
  if (!after.hash.empty()) outbox.add(Phase::store_hashes, vertex, after.hash);
}

}  // namespace reknit
