#include "infer/design.h"

#include <map>
#include <set>
#include <utility>

#include "core/lists.h"
#include "core/text.h"
#include "infer/names.h"

namespace reknit::infer {
namespace {

// Where no key vouches for it, a row with more than these beside two references is a thing.
constexpr std::size_t most_telling_columns = 3;

Places linking_columns(const Table& table) {
  Places places;
  for (const Reference& reference : table.references) {
    for (const std::size_t place : reference.columns) {
      if (!is_among(place, places)) places.push_back(place);
    }
  }
  return places;
}

bool has_unique_ends(const Table& table) {
  const Places ends = linking_columns(table);
  const auto is_within_ends = [&](const Places& key) { return !key.empty() && has_all(ends, key); };
  return is_within_ends(table.key) ||
         std::any_of(table.other_keys.begin(), table.other_keys.end(), is_within_ends);
}

bool is_link_table(const Table& table) {
  if (table.references.size() != 2) return false;
  const Places ends = linking_columns(table);
  const auto is_list = [&](const Column& column) { return column.type == PropertyType::list; };
  const std::size_t others = table.columns.size() - ends.size();
  if (table.key.empty()) {
    return others <= most_telling_columns &&
           std::none_of(table.columns.begin(), table.columns.end(), is_list);
  }
  if (has_all(table.key, ends)) return true;
  // As some frameworks write it: a number for the row, and the two ends, which are unique.
  const auto is_ends = [&](const Places& key) { return are_same(key, ends); };
  return others == 1 && table.key.size() == 1 && !is_among(table.key[0], ends) &&
         std::any_of(table.other_keys.begin(), table.other_keys.end(), is_ends);
}

// The column's own name, unless a target or a mapping could not use it.
std::string property_name_for(const Column& column) {
  std::string name = column.name;
  std::replace_if(
      name.begin(), name.end(),
      [&](char byte) {
        return byte == '`' || (byte >= 0 && byte < ' ') || (byte == '.' && column.is_path);
      },
      '_');
  return name;
}

class Designer {
 public:
  explicit Designer(Survey& survey) : survey_(survey), designs_(survey.size()) {
    for (const Table& table : survey) {
      ++name_counts_[to_lower_ascii(table.name)];
      for (const Reference& reference : table.references) referred_.insert(reference.table);
    }
  }

  std::vector<Design> design() {
    std::vector<std::size_t> links;
    for (std::size_t at = 0; at < survey_.size(); ++at) {
      const Table& table = survey_[at];
      const bool is_shared = name_counts_[to_lower_ascii(table.name)] > 1;
      const std::string name =
          is_shared && !table.qualifier.empty() ? table.qualifier + "_" + table.name : table.name;
      // Flags such as --input take a resource's name, so it has no punctuation.
      const Words words = words_of(name);
      designs_[at].resource = resources_.take(is_plain_name(name) ? name
                                              : words.empty()     ? "records"
                                                                  : joined(words, "_"));
      if (!referred_.contains(at) && is_link_table(table)) {
        links.push_back(at);
      } else {
        design_vertex(table, designs_[at]);
      }
    }
    for (std::size_t at = 0; at < survey_.size(); ++at) {
      if (designs_[at].is_link()) continue;
      for (const Reference& reference : survey_[at].references) {
        add_edge(designs_[at], at, reference.table, relation_for(survey_[at], reference));
      }
    }
    for (const std::size_t at : links) design_link(survey_[at], designs_[at]);
    return std::move(designs_);
  }

 private:
  void design_vertex(const Table& table, Design& design) {
    design.vertex = vertices_.take(pascal_case(singular_words_of(design.resource)), "");
    if (design.vertex.empty()) design.vertex = vertices_.take("Record", "");
    // A made key is stored as `id`.
    add_properties(table, table.key, table.key.empty() ? Words{"id"} : Words(), design);
    design.identity = property_names(design, table.key);
  }

  void design_link(Table& table, Design& design) {
    std::vector<Reference>& ends = table.references;
    const auto end_of = [&](const Reference& end) {
      return end_named_by(table.columns[end.columns.back()].name);
    };
    if (end_of(ends[0]) == End::target && end_of(ends[1]) == End::source) {
      std::swap(ends[0], ends[1]);
    }
    for (Reference& end : ends) end.replaces_columns = true;

    // An edge's property would take its value from an end's key of the same name.
    Words taken = designs_[ends[0].table].identity;
    for (const std::string& name : designs_[ends[1].table].identity) taken.push_back(name);
    add_properties(table, {}, taken, design);
    for (const DesignedProperty& property : design.properties) {
      if (!has_unique_ends(table) && (table.key.empty() || is_among(property.column, table.key))) {
        design.identity.push_back(property.name);
      }
    }
    add_edge(design, ends[0].table, ends[1].table, words_of(design.resource));
  }

  static void add_properties(const Table& table, const Places& kept, Words taken, Design& design) {
    taken.emplace_back(sync_hash_name);
    NamePool pool(taken);
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      const auto replaces = [&](const Reference& reference) {
        return reference.replaces_columns && is_among(at, reference.columns);
      };
      if (is_among(at, kept) ||
          std::none_of(table.references.begin(), table.references.end(), replaces)) {
        design.properties.push_back({pool.take(property_name_for(table.columns[at])), at});
      }
    }
    // A number must not turn one column's property into the name of another column.
    Words columns;
    for (const Column& column : table.columns) columns.push_back(column.name);
    for (DesignedProperty& property : design.properties) {
      while (property.name != columns[property.column] && is_among(property.name, columns)) {
        property.name = pool.take(property.name);
      }
    }
  }

  static Words property_names(const Design& design, const Places& places) {
    Words names;
    for (const std::size_t place : places) {
      for (const DesignedProperty& property : design.properties) {
        if (property.column == place) names.push_back(property.name);
      }
    }
    return names;
  }

  // `artist_id` gives HAS_ARTIST, and `reports_to` gives REPORTS_TO.
  Words relation_for(const Table& table, const Reference& reference) const {
    static const std::set<std::string> prepositions = {"at", "by", "for", "from",
                                                       "in", "of", "on",  "to"};
    const Table& target = survey_[reference.table];
    // What the columns' names start with, leaving aside those that only repeat the target's key.
    std::optional<Words> shared;
    for (const std::size_t place : reference.columns) {
      const Column& column = table.columns[place];
      if (is_among(column.name, target.names_of(target.key))) continue;
      Words own =
          without_key_word(column.type == PropertyType::list ? singular_words_of(column.name)
                                                             : words_of(column.name));
      if (shared) {
        own.erase(std::mismatch(own.begin(), own.end(), shared->begin(), shared->end()).first,
                  own.end());
      }
      shared = own;
    }
    Words words = shared && !shared->empty() ? *shared : words_of(designs_[reference.table].vertex);
    if (words.empty() || !prepositions.contains(words.back())) words.insert(words.begin(), "has");
    return words;
  }

  void add_edge(Design& design, std::size_t source, std::size_t target, const Words& words) {
    const std::string relation = words.empty() ? "RELATED_TO" : upper_snake_case(words);
    design.edges.push_back({source, target, relations_[{source, target}].take(relation)});
  }

  Survey& survey_;
  std::vector<Design> designs_;
  std::map<std::string, int> name_counts_;
  std::set<std::size_t> referred_;
  NamePool resources_;
  NamePool vertices_;
  std::map<std::pair<std::size_t, std::size_t>, NamePool> relations_;
};

}  // namespace

std::vector<Design> design_graph(Survey& survey) {
  return Designer(survey).design();
}

}  // namespace reknit::infer
