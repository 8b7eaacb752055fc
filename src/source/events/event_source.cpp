#include "source/events/event_source.h"

namespace reknit::events {

std::vector<Mark> listed(const Marks& marks) {
  std::vector<Mark> list;
  list.reserve(marks.size());
  for (const auto& [name, number] : marks) list.push_back({name, number});
  return list;
}

Marks by_name(const std::vector<Mark>& marks) {
  Marks named;
  for (const Mark& mark : marks) named[mark.name] = mark.number;
  return named;
}

}  // namespace reknit::events
