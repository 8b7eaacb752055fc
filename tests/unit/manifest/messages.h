#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "manifest/manifests.h"

namespace reknit::testing {

// In each manifest, a § stands just before the place that the one message must point to.
struct Case {
  Parts parts;
  std::string message;
  std::string hint;  // A part of it.
};

inline constexpr std::string_view marker = "§";

inline std::string unmarked(std::string text) {
  return text.erase(text.find(marker), marker.size());
}

inline void expect_only(const std::string& found, const std::string& marked,
                        const std::string& severity, const std::string& message,
                        const std::string& hint) {
  const std::string before = marked.substr(0, marked.find(marker));
  const auto line = std::count(before.begin(), before.end(), '\n') + 1;
  const std::size_t column = before.size() - before.rfind('\n');
  const std::size_t end = found.find("\n  hint: ");
  EXPECT_EQ(found.substr(0, end), "m.yaml:" + std::to_string(line) + ":" + std::to_string(column) +
                                      ": " + severity + ": " + message);
  EXPECT_NE(found.find(hint, end), std::string::npos) << found;
  EXPECT_EQ(std::count(found.begin(), found.end(), '\n'), 1) << found;
}

inline void expect_error(const std::string& marked, const std::string& message,
                         const std::string& hint) {
  expect_only(errors_in(unmarked(marked)), marked, "error", message, hint);
}

inline void expect_errors(const std::vector<Case>& cases) {
  for (const auto& [parts, message, hint] : cases) expect_error(parts.text(), message, hint);
}

// A manifest with these keys on its Order.
inline Parts order_with(const std::string& keys) {
  return {.vertices = "{name: Order, " + keys + "}, {name: Item, identity: [sku]}"};
}

inline Parts both_and(const std::string& steps, const std::string& resource = {}) {
  return {.steps = "{vertex: Order}, {key: lines, apply: [{vertex: Item}]}, " + steps,
          .resource = resource};
}

}  // namespace reknit::testing
