#include "infer/manifest_text.h"

#include <fmt/core.h>

#include <map>

#include "core/text.h"
#include "infer/names.h"
#include "infer/yaml_spelling.h"

namespace reknit::infer {
namespace {

class ManifestWriter {
 public:
  ManifestWriter(const Survey& survey, const std::vector<Design>& designs)
      : survey_(survey), designs_(designs) {}

  std::string write(const std::string& name) {
    comment(0,
            "Drafted by `reknit infer`. It loads as it stands, and is yours to edit: `reknit "
            "check` finds mistakes, and `reknit plan` shows what a load would change.");
    line(0, "schema:");
    mapping(2, "metadata: ", {yaml_entry("name", name)});
    line(2, "graph:");
    line(4, "vertex_config:");
    line(6, "vertices:");
    for_each_table(&ManifestWriter::write_vertex);
    if (std::any_of(designs_.begin(), designs_.end(),
                    [](const Design& design) { return !design.edges.empty(); })) {
      line(4, "edge_config:");
      comment(6, "An edge whose end is missing waits, and appears when the end does.");
      line(6, "edges:");
      for_each_table(&ManifestWriter::write_edges);
    }

    text_ += '\n';
    comment(0,
            "How records become vertices and edges. The records that share a `sync` key replace "
            "all that they wrote before, so each later load writes only the difference.");
    line(0, "ingestion_model:");
    line(2, "resources:");
    for_each_table(&ManifestWriter::write_resource);

    text_ += '\n';
    const auto is_in_database = [](const Table& table) { return !table.records; };
    comment(
        0,
        std::any_of(survey_.begin(), survey_.end(), is_in_database)
            ? "Where the records are. Each run is given the database's address with --connection."
            : "Where the records are. A relative path starts at this file's folder.");
    line(0, "bindings:");
    line(2, "connectors:");
    for_each_table(&ManifestWriter::write_connector);
    return std::move(text_);
  }

 private:
  void for_each_table(void (ManifestWriter::*write_part)(const Table&, const Design&)) {
    for (std::size_t at = 0; at < survey_.size(); ++at) {
      (this->*write_part)(survey_[at], designs_[at]);
    }
  }

  void line(std::size_t indent, std::string_view text) {
    text_.append(indent, ' ').append(text).push_back('\n');
  }

  void comment(std::size_t indent, std::string_view text) { text_ += yaml_comment(text, indent); }

  // On one line if it fits. `lead` is "- " or ends with ": ". An entry that starts with a space
  // belongs to the one before it.
  void mapping(std::size_t indent, const std::string& lead, const Words& entries) {
    const std::string flow = fmt::format("{}{{{}}}", lead, joined(entries, ", "));
    const bool has_blocks = std::any_of(entries.begin(), entries.end(),
                                        [](const auto& entry) { return entry.starts_with(' '); });
    if (indent + flow.size() <= line_width && !has_blocks) return line(indent, flow);
    const bool is_item = lead == "- ";
    if (!is_item) line(indent, lead.substr(0, lead.size() - 1));
    const std::string margin(lead.starts_with('-') && !is_item ? 4 : 2, ' ');
    for (const std::string& entry : entries) {
      line(indent, (is_item && &entry == &entries.front() ? lead : margin) + entry);
    }
  }

  void write_properties(const Table& table, const Design& design) {
    if (design.properties.empty()) return;
    line(10, "properties:");
    for (const DesignedProperty& property : design.properties) {
      const Column& column = table.columns[property.column];
      comment(12, column.remark);
      if (column.type == PropertyType::untyped) {
        line(12, "- " + yaml_text(property.name));
        continue;
      }
      Words entries = {yaml_entry("name", property.name),
                       yaml_entry("type", type_name(column.type))};
      if (column.type == PropertyType::list) {
        entries.push_back(yaml_entry("item_type", type_name(column.item_type)));
      }
      if (!column.date_format.empty()) entries.push_back(yaml_entry("format", column.date_format));
      mapping(12, "- ", entries);
    }
  }

  void write_vertex(const Table& table, const Design& design) {
    if (design.is_link()) return;
    line(8, "- " + yaml_entry("name", design.vertex));
    Words others;
    for (const Places& key : table.other_keys) others.push_back(joined(table.names_of(key), " + "));
    Words sentences;
    if (table.records && !table.key.empty()) {
      sentences.push_back(
          fmt::format("The key was chosen from {}.", counted(*table.records, "record")));
    }
    if (!others.empty()) sentences.push_back(fmt::format("Also unique: {}.", joined(others, ", ")));
    comment(10, joined(sentences, " "));
    if (design.identity.empty()) {
      comment(10, "Its `id` is made from the record's content.");
      line(10, "blank: true");
    } else {
      line(10, "identity: " + yaml_list(design.identity));
    }
    write_properties(table, design);
  }

  Words entries_of(const DesignedEdge& edge) const {
    return {yaml_entry("source", designs_[edge.source].vertex),
            yaml_entry("relation", edge.relation),
            yaml_entry("target", designs_[edge.target].vertex)};
  }

  void write_edges(const Table& table, const Design& design) {
    for (const DesignedEdge& edge : design.edges) {
      const Words entries = entries_of(edge);
      if (!design.is_link() || design.properties.empty()) {
        mapping(8, "- ", entries);
        continue;
      }
      for (const std::string& entry : entries) {
        line(8, (&entry == &entries.front() ? "- " : "  ") + entry);
      }
      if (!design.identity.empty()) {
        line(10, fmt::format("identities: [[source, target, {}]",
                             yaml_list(design.identity).substr(1)));
      }
      write_properties(table, design);
    }
  }

  // As in {property: field}, or the other way round, for those whose names differ.
  static Words renamings(const Table& table, const Design& design, bool is_field_first) {
    Words entries;
    for (const DesignedProperty& property : design.properties) {
      const std::string& field = table.columns[property.column].name;
      if (field == property.name) continue;
      entries.push_back(is_field_first ? yaml_entry(field, property.name)
                                       : yaml_entry(property.name, field));
    }
    return entries;
  }

  // A step needs a role only where the record gives another vertex of its type. The last is that
  // of the record's own vertex.
  static Words roles_of(const Table& table, const Design& design) {
    std::map<std::size_t, int> uses;
    for (const Reference& reference : table.references) ++uses[reference.table];
    const bool refers_to_itself =
        !design.is_link() && !design.edges.empty() && uses[design.edges[0].source]++ > 0;
    NamePool pool({"self"});
    Words roles;
    for (const Reference& reference : table.references) {
      const std::string& column = table.columns[reference.columns.back()].name;
      const std::string role = joined(without_key_word(words_of(column)), "_");
      roles.push_back(uses[reference.table] > 1 ? pool.take(role.empty() ? "other" : role) : "");
    }
    roles.emplace_back(refers_to_itself ? "self" : "");
    return roles;
  }

  void write_own_step(const Table& table, const Design& design, const std::string& role) {
    Words entries = {yaml_entry("vertex", design.vertex)};
    if (!role.empty()) entries.push_back(yaml_entry("role", role));
    const Words from = renamings(table, design, false);
    if (from.empty() && role.empty()) return line(8, "- " + entries[0]);
    if (from.size() > 2) {
      entries.emplace_back("from:");
      for (const std::string& entry : from) entries.push_back("  " + entry);
    } else if (!from.empty()) {
      entries.push_back(fmt::format("from: {{{}}}", joined(from, ", ")));
    }
    mapping(8, "- ", entries);
  }

  void write_lookup(const Reference& reference, const std::string& role, bool is_in_link) {
    const Design& target = designs_[reference.table];
    Words from;
    for (std::size_t at = 0; at < reference.fields.size(); ++at) {
      from.push_back(yaml_entry(target.identity[at], reference.fields[at]));
    }
    Words entries = {yaml_entry("vertex", target.vertex),
                     fmt::format("from: {{{}}}", joined(from, ", ")), "lookup_only: true"};
    if (!role.empty()) entries.push_back(yaml_entry("role", role));
    comment(8, reference.remark);
    if (is_in_link) {
      comment(8, "A record that lacks this end is ignored.");
      entries.emplace_back("identity_optional: true");
    }
    mapping(8, "- ", entries);
  }

  void write_edge_step(const DesignedEdge& edge, const std::string& source_role,
                       const std::string& target_role) {
    Words entries = entries_of(edge);
    if (!source_role.empty()) entries[0] = yaml_entry("source_role", source_role);
    if (!target_role.empty()) entries[2] = yaml_entry("target_role", target_role);
    mapping(8, "- edge: ", entries);
  }

  void write_resource(const Table& table, const Design& design) {
    if (&table != &survey_.front()) text_ += '\n';
    if (design.is_link()) comment(4, "Each record joins two vertices, so it is an edge.");
    for (const std::string& remark : table.remarks) comment(4, "Check: " + remark + ".");
    line(4, "- " + yaml_entry("name", design.resource));
    if (table.key.empty()) comment(6, "It has no key, so records that are wholly equal are one.");
    line(6, fmt::format("sync: {{key: {}}}",
                        table.key.empty() ? "all" : yaml_list(table.names_of(table.key))));
    if (!design.edges.empty()) line(6, "infer_edges: false");
    line(6, "pipeline:");

    const Words roles = roles_of(table, design);
    if (!design.is_link()) {
      write_own_step(table, design, roles.back());
    } else if (const Words renamed = renamings(table, design, true); !renamed.empty()) {
      mapping(8, "- rename: ", renamed);
    }
    for (std::size_t at = 0; at < table.references.size(); ++at) {
      const Reference& reference = table.references[at];
      write_lookup(reference, roles[at], design.is_link() && reference.may_be_null);
      if (!design.is_link()) write_edge_step(design.edges[at], roles.back(), roles[at]);
    }
    if (design.is_link()) write_edge_step(design.edges[0], roles[0], roles[1]);
  }

  void write_connector(const Table& table, const Design& design) {
    Words entries = {yaml_entry("resource_name", design.resource)};
    entries.insert(entries.end(), table.connector.begin(), table.connector.end());
    mapping(4, "- ", entries);
  }

  const Survey& survey_;
  const std::vector<Design>& designs_;
  std::string text_;
};

}  // namespace

std::string manifest_text(const std::string& name, const Survey& survey,
                          const std::vector<Design>& designs) {
  return ManifestWriter(survey, designs).write(name);
}

}  // namespace reknit::infer
