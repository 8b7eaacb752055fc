#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/expression.h"

namespace reknit {

// An http or https URL, with no login and no fragment.
struct Url {
  std::string origin;  // scheme://host:port in lower case, always with the port.
  std::string path;
  std::string query;  // Encoded.

  // A URL, or a reference from this one. Nothing if it is malformed or of another scheme.
  std::optional<Url> resolve(const std::string& reference) const;
  std::string text() const { return origin + path + (query.empty() ? "" : "?" + query); }
  bool is_secure() const { return origin.starts_with("https:"); }

  void add_param(std::string_view name, std::string_view value);
  // In place of any that has the name.
  void set_param(std::string_view name, std::string_view value);
  // Those parameters of an encoded query whose names are not here yet.
  void add_missing_params(std::string_view other);
};

// The text with each {name} replaced by its value. Nothing in a value is looked at again.
std::string filled(std::string_view text, const NamePairs& values);
// The same for a path, perhaps with a query. A value is encoded so that it has no meaning there.
std::string filled_path(std::string_view path, NamePairs values);

// What a `Link` header gives as rel="next" (RFC 8288), as it is written. Empty if it gives none,
// and nothing if it is malformed.
std::optional<std::string> next_link_in(std::string_view header);

}  // namespace reknit
