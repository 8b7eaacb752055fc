#include "manifest/read_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.h"
#include "manifest/fields.h"

namespace reknit::manifest {
namespace {

using Operator = Filter::Operator;

struct Spelling {
  std::string_view words;  // With spaces between them. Messages offer the first.
  Operator op;
};

constexpr auto operator_spellings = std::to_array<Spelling>({
    {"== __eq__", Operator::equal},
    {"!= __ne__", Operator::unequal},
    {"> __gt__", Operator::greater},
    {">= __ge__", Operator::at_least},
    {"< __lt__", Operator::less},
    {"<= __le__", Operator::at_most},
    {"IN", Operator::in},
    {"ANY_IN", Operator::any_in},
    {"IS_NULL", Operator::is_null},
    {"IS_NOT_NULL", Operator::is_not_null},
    {"AND", Operator::all},
    {"OR", Operator::any},
    {"NOT", Operator::negation},
    {"IF_THEN", Operator::implication},
});

std::optional<Operator> operator_named(std::string_view word) {
  for (const auto& [words, op] : operator_spellings) {
    if (has_word(to_lower_ascii(words), to_lower_ascii(word))) return op;
  }
  return std::nullopt;
}

bool is_composite(std::optional<Operator> op) {
  return op && *op <= Operator::implication;
}

template <typename Number>
bool parse_number(std::string_view text, Number& number) {
  const auto [stop, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && stop == text.end();
}

Node scalar_of(const YamlNode& node, Literal::Storage& storage) {
  const std::string& text = node.text;
  if (!node.is_quoted) {
    Node number{.kind = NodeKind::integer};
    if (const std::optional<bool> flag = parse_flag(text)) {
      return {.kind = NodeKind::boolean, .integer = *flag ? 1 : 0};
    }
    if (parse_number(text, number.integer) && std::to_string(number.integer) == text) return number;
    number.kind = NodeKind::real;
    if (text.find_first_of(".eE") != std::string::npos && parse_number(text, number.real))
      return number;
  }
  return {.kind = NodeKind::text, .text = storage.texts.emplace_back(text)};
}

void add_literal(const YamlNode& node, std::string_view name, Literal::Storage& storage) {
  const std::size_t place = storage.nodes.size();
  storage.nodes.push_back(node.is_scalar() ? scalar_of(node, storage) : Node());
  if (node.is_list()) storage.nodes[place].kind = NodeKind::list;
  if (node.is_mapping()) storage.nodes[place].kind = NodeKind::object;
  for (const YamlNode* item : node.items) add_literal(*item, {}, storage);
  for (const auto& [key, value] : node.entries) {
    add_literal(*value, storage.texts.emplace_back(key->text), storage);
  }
  storage.nodes[place].name = name;
  storage.nodes[place].size = static_cast<std::uint32_t>(storage.nodes.size() - place);
}

class FilterReader {
 public:
  FilterReader(std::vector<Name>& tested, Problems& problems)
      : tested_(tested), problems_(problems) {}

  Filter read(const YamlNode& node) {
    if (is_one_in_brackets(node)) return read_bracketed(node);
    if (node.is_list()) return composite(Operator::all, node);
    if (node.entries.size() == 1) {
      const std::optional<Operator> op = operator_named(node.entries[0].key->text);
      if (is_composite(op)) return composite(*op, *node.entries[0].value);
    }
    Fields fields(&node, Place::filter, "field cmp_operator operator value deps", problems_);
    const bool has_other_spelling =
        fields.find("cmp_operator") == nullptr && fields.find("operator") != nullptr;
    if (!has_other_spelling) fields.require("cmp_operator");
    const std::optional<Operator> op =
        read_operator(fields.name(has_other_spelling ? "operator" : "cmp_operator"));
    if (!op) return {};
    fields.require(is_composite(op) ? "deps" : "field");
    const Name field = fields.name("field");
    if (!fields.is_sound()) return {};
    return is_composite(op) ? composite(*op, *fields.find("deps"))
                            : leaf(*op, field, fields.find("value"));
  }

 private:
  static bool is_one_in_brackets(const YamlNode& node) {
    return !node.items.empty() && node.items[0]->is_scalar();
  }

  Filter read_bracketed(const YamlNode& node) {
    const std::vector<const YamlNode*>& items = node.items;
    const std::optional<Operator> op = read_operator(items[0]->name());
    if (!op) return {};
    if (is_composite(op) && items.size() == 2) return composite(*op, *items[1]);
    if (!is_composite(op) && items.size() == 3 && items[2]->is_scalar()) {
      return leaf(*op, items[2]->name(), items[1]);
    }
    problems_.error(node.where, "this filter has the wrong items",
                    "write [operator, value, field] or [AND, [filters]]");
    return {};
  }

  std::optional<Operator> read_operator(const Name& word) {
    const std::optional<Operator> op = operator_named(word.text);
    if (op || !word) return op;
    std::vector<std::string> known;
    known.reserve(operator_spellings.size());
    for (const Spelling& spelling : operator_spellings)
      known.push_back(split(spelling.words, ' ')[0]);
    problems_.error(word.where, fmt::format("unknown operator '{}'", word.text),
                    "use " + list_choices(known));
    return op;
  }

  Filter composite(Operator op, const YamlNode& parts) {
    Filter filter{op};
    const bool is_lone = !parts.is_list() || is_one_in_brackets(parts);
    for (const YamlNode* part : is_lone ? std::vector{&parts} : parts.items)
      filter.parts.push_back(read(*part));
    if (op == Operator::negation && filter.parts.size() != 1) {
      problems_.error(parts.where, "'not' takes one filter",
                      "join several with 'and' or 'or' first");
    }
    if (op == Operator::implication && filter.parts.size() != 2) {
      problems_.error(parts.where, "'if_then' takes two filters", "write [condition, consequence]");
    }
    return filter;
  }

  Filter leaf(Operator op, const Name& field, const YamlNode* value) {
    tested_.push_back(field);
    if (op == Operator::is_null || op == Operator::is_not_null) return {op, field.text};
    if (value == nullptr || value->is_null()) {
      problems_.error(field.where, fmt::format("the filter on '{}' needs a value", field.text),
                      "give 'value', or test with IS_NULL");
      return {};
    }
    const bool takes_list = op == Operator::in || op == Operator::any_in;
    return {op, field.text,
            read_literal(!takes_list && value->items.size() == 1 ? *value->items[0] : *value)};
  }

  std::vector<Name>& tested_;
  Problems& problems_;
};

}  // namespace

Literal read_literal(const YamlNode& node) {
  auto storage = std::make_shared<Literal::Storage>();
  add_literal(node, {}, *storage);
  return Literal(std::move(storage));
}

Filter read_filter(const YamlNode& node, std::vector<Name>& tested, Problems& problems) {
  return FilterReader(tested, problems).read(node);
}

}  // namespace reknit::manifest
