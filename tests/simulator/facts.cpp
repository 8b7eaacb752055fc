#include "facts.h"

#include <algorithm>

namespace reknit::simulator {
namespace {

std::string lines_lacking_in(const Facts& others, const Facts& facts, const std::string& mark) {
  std::string lines;
  for (const auto& [subject, properties] : facts) {
    const auto other = others.find(subject);
    if (other != others.end() && other->second == properties) continue;
    lines.append(mark).append(subject.text());
    for (const auto& [name, value] : properties)
      lines.append(" ").append(name).append("=").append(value);
  }
  return lines;
}

}  // namespace

std::string Subject::text() const {
  return is_edge() ? source + " -[" + relation + identity + "]-> " + target : source;
}

std::string differences(const Facts& expected, const Facts& found) {
  return lines_lacking_in(found, expected, "\n  expected ") +
         lines_lacking_in(expected, found, "\n  found    ");
}

Counts changes_between(const Facts& before, const Facts& after) {
  Counts counts;
  const auto counts_of = [&](const Subject& subject) -> ChangeCounts& {
    return subject.is_edge() ? counts.edges : counts.vertices;
  };
  for (const auto& [subject, properties] : after) {
    const auto earlier = before.find(subject);
    if (earlier == before.end()) {
      ++counts_of(subject).created;
    } else if (earlier->second != properties) {
      ++counts_of(subject).updated;
    }
  }
  for (const auto& fact : before) {
    if (!after.contains(fact.first)) ++counts_of(fact.first).deleted;
  }
  return counts;
}

bool has_edge_at(const Facts& facts, const std::string& vertex) {
  return std::ranges::any_of(
      facts, [&](const auto& fact) { return fact.first.is_edge() && fact.first.touches(vertex); });
}

bool has_ends_of(const Facts& facts, const Subject& edge) {
  return facts.contains({edge.source}) && facts.contains({edge.target});
}

}  // namespace reknit::simulator
