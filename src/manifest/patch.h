#pragma once

#include <string>
#include <string_view>

#include "manifest/document.h"

// Changes a manifest's connectors in memory. Manifest states the contracts.
namespace reknit {

ManifestDocument patched(ManifestDocument document, std::string_view text, const std::string& path);
ManifestDocument patched_from(ManifestDocument document, const std::string& path);
ManifestDocument with_connector_replaced(ManifestDocument document, const std::string& name_or_hash,
                                         std::string_view definition);
ManifestDocument with_connector_added(ManifestDocument document, std::string_view definition);
ManifestDocument with_resource_bound(ManifestDocument document, const std::string& resource,
                                     const std::string& name_or_hash);

std::string json_of_definition(std::string_view definition);

}  // namespace reknit
