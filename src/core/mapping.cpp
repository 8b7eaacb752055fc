#include "core/mapping.h"

#include <algorithm>

namespace reknit {

std::optional<std::string> VertexStep::field_for(const std::string& property) const {
  if (property == sync_hash_name) return std::nullopt;
  const bool is_made =
      key_rule.kind == KeyRule::Kind::hashed || key_rule.kind == KeyRule::Kind::blank;
  if (is_made && property == made_key_name) return std::nullopt;
  for (const auto& [mapped, field] : from) {
    if (mapped == property) return field;
  }
  const bool is_kept = !keep_fields || std::find(keep_fields->begin(), keep_fields->end(),
                                                 property) != keep_fields->end();
  return !mapped_only && is_kept ? std::optional(property) : std::nullopt;
}

}  // namespace reknit
