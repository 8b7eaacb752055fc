#include "target/cypher/columns.h"

#include <fmt/format.h>

#include "core/properties.h"

namespace reknit::cypher {
namespace {

// Past this many places for each value, a map is smaller than a list with nulls.
constexpr std::size_t sparsest_list = 4;

std::size_t count_removals(std::string_view patch) {
  std::size_t count = 0;
  for (PropertyReader in(patch); in.valid(); in.next())
    count += kind_of(in.value()) == ValueKind::null ? 1 : 0;
  return count;
}

// FalkorDB applies the items that it has gathered when it meets a map, even an empty one.
std::string set_clause(std::string_view variable, const std::vector<std::string>& items,
                       bool one_by_one) {
  const std::string separator = one_by_one ? fmt::format(", {} += {{}}, ", variable) : ", ";
  return fmt::format("SET {}", fmt::join(items, separator));
}

}  // namespace

std::string_view take_key(std::string_view& packed, const ElementType& type) {
  ByteReader in(packed);
  for (std::size_t index = 0; index < type.key.size(); ++index) take_value(in);
  const std::string_view key = packed.substr(0, packed.size() - in.rest().size());
  packed = in.rest();
  return key;
}

KeyColumns::KeyColumns(const Dialect& dialect, const ElementType& type, std::size_t first)
    : dialect_(dialect), type_(type), first_(first) {}

bool KeyColumns::plan_lookup(std::string_view key) {
  if (dialect_.index_term == nullptr) return true;
  Value value;
  for (ByteReader in(key); !in.done();) {
    read_value(in, value);
    if (value.kind != ValueKind::text) continue;
    const std::string_view term = dialect_.index_term(value.text);
    if (term.empty()) return false;
    has_terms_ |= term.size() != value.text.size();
  }
  return true;
}

void KeyColumns::write(std::string_view key, Parameters& out) const {
  for (ByteReader in(key); !in.done();) out.value(take_value(in));
  if (!has_terms_) return;
  Value value;
  for (ByteReader in(key); !in.done();) {
    const std::string_view packed = take_value(in);
    if (kind_of(packed) == ValueKind::text) {
      ByteReader text(packed);
      read_value(text, value);
      out.text(dialect_.index_term(value.text));
    } else {
      out.value(packed);
    }
  }
}

std::string KeyColumns::name(std::size_t index) const {
  return dialect_.quote(type_.property(type_.key[index]).name);
}

std::vector<std::string> KeyColumns::entries() const {
  std::vector<std::string> entries;
  entries.reserve(type_.key.size());
  for (std::size_t index = 0; index < type_.key.size(); ++index) {
    entries.push_back(fmt::format("{}: r[{}]", name(index), first_ + index));
  }
  return entries;
}

std::string KeyColumns::match(std::string_view variable) const {
  std::vector<std::string> names;
  std::vector<std::string> tests;
  for (std::size_t index = 0; index < type_.key.size(); ++index) {
    const std::string property = fmt::format("{}.{}", variable, names.emplace_back(name(index)));
    const std::size_t place = first_ + index;
    const std::string equal = fmt::format("{} = r[{}]", property, place);
    tests.push_back(
        has_terms_ ? fmt::format("({} OR {} = r[{}])", equal, property, place + type_.key.size())
                   : equal);
    // The planner hands a bare comparison to the index and does not check the answer.
    if (dialect_.index_term != nullptr) tests.push_back(fmt::format("coalesce({}, false)", equal));
  }
  const std::string node = fmt::format("{}:{}", variable, dialect_.quote(type_.name));
  const std::string hint = dialect_.takes_index_hints
                               ? fmt::format(" USING INDEX {}({})", node, fmt::join(names, ", "))
                               : "";
  return fmt::format("MATCH ({}){} WHERE {}", node, hint, fmt::join(tests, " AND "));
}

std::string KeyColumns::condition(std::string_view variable) const {
  std::vector<std::string> tests;
  tests.reserve(type_.key.size());
  for (std::size_t index = 0; index < type_.key.size(); ++index) {
    tests.push_back(fmt::format("coalesce({0}.{1} = r[{2}], {0}.{1} IS NULL AND r[{2}] IS NULL)",
                                variable, name(index), first_ + index));
  }
  return fmt::format("{}", fmt::join(tests, " AND "));
}

PatchColumns::PatchColumns(const Dialect& dialect, const ElementType& type, std::size_t first,
                           Rows rows, bool all_are_new)
    : dialect_(dialect), type_(type), first_(first) {
  std::vector<bool> is_named(type.properties.size());
  std::vector<bool> has_numbers(type.properties.size());
  std::size_t values = 0;
  for (const Row& row : rows) {
    if (dialect.garbles_joint_removals && !all_are_new && count_removals(row.patch) > 1)
      parts_removals_ = true;
    for (PropertyReader in(row.patch); in.valid(); in.next(), ++values) {
      is_named.at(index_of(in.id())) = true;
      const ValueKind kind = kind_of(in.value());
      if (kind == ValueKind::integer || kind == ValueKind::real || kind == ValueKind::list) {
        has_numbers[index_of(in.id())] = true;
      }
    }
  }
  for (std::size_t index = 0; index < is_named.size(); ++index) {
    if (is_named[index]) named_.push_back({static_cast<PropertyId>(index), has_numbers[index]});
  }
  is_map_ = rows.size() * named_.size() > values * (all_are_new ? sparsest_list : 1);
}

void PatchColumns::write(std::string_view patch, Parameters& out) const {
  PropertyReader in(patch);
  if (is_map_) {
    std::size_t size = 0;
    for (PropertyReader counter = in; counter.valid(); counter.next()) ++size;
    out.begin_map(size);
    for (; in.valid(); in.next()) {
      out.key(type_.property(in.id()).name);
      out.value(in.value());
    }
    out.end_map();
    if (parts_removals_) write_removals(patch, out);
    return;
  }
  for (const Column& column : named_) {
    if (in.valid() && in.id() == column.id) {
      out.value(in.value());
      in.next();
    } else {
      out.null();
    }
  }
}

void PatchColumns::write_removals(std::string_view patch, Parameters& out) const {
  out.begin_list(count_removals(patch));
  for (PropertyReader in(patch); in.valid(); in.next()) {
    if (kind_of(in.value()) != ValueKind::null) continue;
    out.begin_map(1);
    out.key(type_.property(in.id()).name);
    out.null();
    out.end_map();
  }
  out.end_list();
}

std::string PatchColumns::name(const Column& column) const {
  return dialect_.quote(type_.property(column.id).name);
}

std::string PatchColumns::value(std::size_t index) const {
  return is_map_ ? fmt::format("(r[{}]).{}", first_, name(named_[index]))
                 : fmt::format("r[{}]", first_ + index);
}

std::string PatchColumns::create(std::string_view before, std::vector<std::string> key_entries,
                                 std::string_view after) const {
  std::vector<std::string> entries = std::move(key_entries);
  for (std::size_t index = 0; !is_map_ && index < named_.size(); ++index) {
    entries.push_back(name(named_[index]) + ": " + value(index));
  }
  return fmt::format("CREATE {}{}{}{}", before,
                     entries.empty() ? "" : fmt::format(" {{{}}}", fmt::join(entries, ", ")), after,
                     is_map_ ? fmt::format(" SET made += r[{}]", first_) : "");
}

std::string PatchColumns::clear_equal_numbers(std::string_view variable) const {
  if (!dialect_.skips_equal_numbers) return {};
  std::vector<std::string> items;
  for (std::size_t index = 0; index < named_.size(); ++index) {
    if (!named_[index].has_numbers) continue;
    items.push_back(
        fmt::format("{0}.{1} = CASE WHEN {0}.{1} = {2} AND (typeof({0}.{1}) <> typeof({2}) OR "
                    "typeof({2}) = 'List') THEN null ELSE {0}.{1} END",
                    variable, name(named_[index]), value(index)));
  }
  return items.empty() ? "" : set_clause(variable, items, dialect_.garbles_joint_removals) + " ";
}

std::string PatchColumns::update(std::string_view variable) const {
  if (named_.empty()) return {};
  if (is_map_) {
    const std::string removals =
        fmt::format("FOREACH (gone IN r[{}] | SET {} += gone) ", first_ + 1, variable);
    return fmt::format("{}SET {} += r[{}]", parts_removals_ ? removals : "", variable, first_);
  }
  std::vector<std::string> items;
  items.reserve(named_.size());
  for (std::size_t index = 0; index < named_.size(); ++index) {
    items.push_back(fmt::format("{}.{} = {}", variable, name(named_[index]), value(index)));
  }
  return set_clause(variable, items, parts_removals_);
}

}  // namespace reknit::cypher
