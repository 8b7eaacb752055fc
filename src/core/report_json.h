#pragma once

#include <string>
#include <vector>

#include "core/json.h"
#include "reknit/report.h"

// What the JSON of reports, statuses and explanations has in common.
namespace reknit {

void put_counts(JsonObject& object, const Counts& counts);
void put_texts(std::string& out, const std::vector<std::string>& texts);

// Calls put(object, item) to fill an object for each item.
template <typename Item, typename Put>
void put_objects(std::string& out, const std::vector<Item>& items, const Put& put) {
  out.push_back('[');
  for (const Item& item : items) {
    if (&item != items.data()) out.push_back(',');
    JsonObject object(out);
    put(object, item);
    object.close();
  }
  out.push_back(']');
}

}  // namespace reknit
