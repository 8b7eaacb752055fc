#include "core/properties.h"

namespace reknit {
namespace {

bool may_hold_sets(std::string_view properties) {
  return properties.find(set_tag) != std::string_view::npos;
}

}  // namespace

bool overlay_properties(std::string& properties, std::string_view later) {
  if (later.empty() || properties == later) return false;
  if (properties.empty()) {
    properties = later;
    return false;
  }
  std::string merged;
  bool overrides = false;
  zip_properties(properties, later, [&](PropertyId id, std::string_view was, std::string_view now) {
    if (is_set(was) && is_set(now)) return put_property(merged, id, set_of_items({was, now}));
    overrides = overrides || (!was.empty() && !now.empty() && was != now);
    put_property(merged, id, now.empty() ? was : now);
  });
  properties = std::move(merged);
  return overrides;
}

void join_sets(std::string& properties, std::string_view others) {
  if (!may_hold_sets(properties)) return;
  std::string joined;
  zip_properties(properties, others,
                 [&](PropertyId id, std::string_view own, std::string_view other) {
                   if (is_set(own) && is_set(other))
                     return put_property(joined, id, set_of_items({own, other}));
                   if (!own.empty()) put_property(joined, id, own);
                 });
  properties = std::move(joined);
}

void make_sets_lists(std::string& properties) {
  if (!may_hold_sets(properties)) return;
  std::string list_tag;
  begin_list(list_tag);
  for (PropertyReader property(properties); property.valid(); property.next()) {
    if (is_set(property.value()))
      properties[property.value().data() - properties.data()] = list_tag[0];
  }
}

}  // namespace reknit
