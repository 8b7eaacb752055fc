#include "ledger/refusal.h"

#include "core/element.h"
#include "core/properties.h"

namespace reknit {
namespace {

// Dropped properties too, since an element that was to go keeps nothing of anyone's.
std::string nulls_for_all(const ElementType& type) {
  std::string properties;
  for (std::size_t index = 0; index < type.properties.size(); ++index) {
    const auto id = static_cast<PropertyId>(index);
    if (type.is_key(id)) continue;
    put_property(properties, id, {});
    put_null(properties);
  }
  return properties;
}

}  // namespace

RefusalRow RefusalRow::of(const ElementType& type, Operation operation, std::string_view patch,
                          std::string_view reason) {
  RefusalRow row{Delta::Kind::rewrite, {}, std::string(reason)};
  for (PropertyReader property(patch); property.valid(); property.next()) {
    if (kind_of(property.value()) != ValueKind::null) continue;
    put_property(row.removed, property.id(), property.value());
    row.retry = Delta::Kind::purge;
  }
  if (operation == Operation::remove_vertices || operation == Operation::remove_edges)
    row.removed = nulls_for_all(type);
  if (operation == Operation::remove_vertices) row.retry = Delta::Kind::expel;
  if (operation == Operation::release_vertices) row.retry = Delta::Kind::release;
  return row;
}

RefusalRow RefusalRow::from(std::string_view row) {
  ByteReader in(row);
  return {static_cast<Delta::Kind>(in.byte()), std::string(in.sized()), std::string(in.rest())};
}

std::string RefusalRow::pack() const {
  std::string row(1, static_cast<char>(retry));
  put_sized(row, removed);
  return row.append(reason);
}

std::string possibly_held(const Epoch& epoch, std::string_view element, std::string_view known) {
  std::string properties = all_unknown(element_type(epoch.catalog.schema, element), {});
  if (const auto row = epoch.store.get(Table::unapplied, element))
    overlay_properties(properties, RefusalRow::from(*row).removed);
  overlay_properties(properties, known);
  return properties;
}

}  // namespace reknit
