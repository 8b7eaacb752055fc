#include "core/connector.h"

#include <algorithm>
#include <cctype>

#include "core/lists.h"

namespace reknit {

bool Connector::feeds(std::string_view resource) const {
  return is_among(resource, resources);
}

std::optional<std::size_t> index_of_connector(const std::vector<Connector>& connectors,
                                              std::string_view name_or_hash) {
  if (name_or_hash.empty()) return std::nullopt;
  for (std::size_t index = 0; index < connectors.size(); ++index) {
    const Connector& connector = connectors[index];
    if (connector.name == name_or_hash || connector.hash == name_or_hash) return index;
  }
  return std::nullopt;
}

const Connector* parent_of(const Connector& connector, const std::vector<Connector>& connectors) {
  const auto* api = std::get_if<ApiConnector>(&connector.spec);
  if (api == nullptr || !api->parent) return nullptr;
  const auto index = index_of_connector(connectors, api->parent->connector);
  return index ? &connectors[*index] : nullptr;
}

bool is_fit_header(std::string_view name, std::string_view value) {
  const auto is_of_name = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("!#$%&'*+-.^_`|~").find(static_cast<char>(byte)) != std::string::npos;
  };
  const auto is_control = [](unsigned char byte) { return byte != '\t' && std::iscntrl(byte); };
  return !name.empty() && std::all_of(name.begin(), name.end(), is_of_name) &&
         std::none_of(value.begin(), value.end(), is_control);
}

}  // namespace reknit
