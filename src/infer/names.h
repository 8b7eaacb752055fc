#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

// Takes apart the names of tables and columns, and makes names for the graph.
namespace reknit::infer {

using Words = std::vector<std::string>;

// In lower case. "OrderLine", "order_line" and "order line" have the same two.
Words words_of(std::string_view name);
// The same, with the last in the singular, as far as English spelling tells.
Words singular_words_of(std::string_view name);
// Without a last word such as "id" or "code".
Words without_key_word(Words words);
bool ends_with_key_word(const Words& words);

enum class End { neither, source, target };
// Which end of an edge a name such as "src", "to_id" or ":END_ID" stands for.
End end_named_by(std::string_view column);

std::string joined(const Words& words, std::string_view between);
// The first few, and how many more there are.
std::string listed_briefly(const Words& names);
std::string pascal_case(const Words& words);
std::string upper_snake_case(const Words& words);

// Hands out names that differ in more than case, which SQLite ignores.
class NamePool {
 public:
  NamePool() = default;
  explicit NamePool(const Words& taken);

  // The name, or else the name with the first free number after `joint`.
  std::string take(const std::string& name, std::string_view joint = "_");

 private:
  std::set<std::string> taken_;
};

}  // namespace reknit::infer
