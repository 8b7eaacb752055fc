#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/json.h"
#include "core/schema.h"
#include "core/value.h"

namespace reknit {

using NamedValues = std::vector<std::pair<std::string, Value>>;

// A vertex's key for messages, as in {"id":"W1"}. A sensitive value shows as "***".
std::string key_json(const Schema& schema, std::string_view vertex);

// For messages, as in `Order {"id":7} -[HAS]-> Item {"sku":"a"}`.
std::string describe_element(const Schema& schema, std::string_view element);

// Adds the fields of an element's line in a dump. An edge's identity joins its properties.
void put_element_fields(JsonObject& line, const Schema& schema, std::string_view element,
                        NamedValues properties, int digits = all_digits);

// An object with sorted names, and without `sync_hash`.
void put_properties(std::string& out, NamedValues properties, int digits = all_digits);

std::string pack_declared(const ElementType& type, const NamedValues& properties);
NamedValues name_properties(const ElementType& type, std::string_view packed);

}  // namespace reknit
