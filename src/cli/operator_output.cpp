#include "cli/operator_output.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/clock.h"
#include "core/json.h"
#include "core/text.h"

namespace reknit::cli {
namespace {

using Lines = std::vector<std::string>;

std::string occasion_text(const Occasion& occasion) {
  if (!occasion.run) return fmt::format("epoch {}", occasion.epoch);
  return fmt::format("epoch {}, {} {} of {}", occasion.epoch, occasion.run->command,
                     occasion.run->run_id.substr(0, 8), utc_text(occasion.run->started_ms));
}

std::string supplier_text(const Supplier& supplier) {
  std::string text =
      supplier.resource + (supplier.resource.empty() ? "" : " at ") + supplier.position;
  if (supplier.records > 1)
    text += fmt::format(" to {}, {} records", supplier.last_position, grouped(supplier.records));
  if (supplier.keeps_earlier) text += ", or an earlier record that it patched";
  return fmt::format("{} ({})", text, occasion_text(supplier));
}

template <typename Item, typename Show>
void add_excerpt(Lines& lines, const std::string& indent, const Excerpt<Item>& excerpt,
                 const Show& show) {
  for (const Item& item : excerpt.items) show(item);
  if (excerpt.count > excerpt.items.size())
    lines.push_back(
        fmt::format("{}and {} more", indent, grouped(excerpt.count - excerpt.items.size())));
}

void add_suppliers(Lines& lines, const std::string& indent, std::string_view words,
                   const Excerpt<Supplier>& suppliers) {
  add_excerpt(lines, indent, suppliers, [&](const Supplier& supplier) {
    lines.push_back(fmt::format("{}{} {}", indent, words, supplier_text(supplier)));
  });
}

// Where one record supplies all, its line is not repeated for each property.
void add_element(Lines& lines, const std::string& indent, const ExplainedElement& element) {
  add_suppliers(lines, indent, "from", element.suppliers);
  const std::string inner = indent + "  ";
  for (const ExplainedProperty& property : element.properties) {
    lines.push_back(fmt::format("{}{} = {}", indent, property.name, property.value_json));
    if (element.suppliers.count == 1) continue;
    add_excerpt(lines, inner, property.supplied, [&](const GivenValue& given) {
      const std::string part =
          given.value_json == property.value_json ? "" : given.value_json + " ";
      lines.push_back(fmt::format("{}{}from {}", inner, part, supplier_text(given.supplier)));
    });
    add_excerpt(lines, inner, property.overridden, [&](const GivenValue& given) {
      lines.push_back(fmt::format("{}overrides {} from {}", inner, given.value_json,
                                  supplier_text(given.supplier)));
    });
  }
}

std::string_view state_text(Explanation::State state) {
  return std::array{"is in the graph",
                    "is in the graph with its key alone: it is only referred to",
                    "is in the target, and is not Reknit's",
                    "is not in the graph: its record was rejected",
                    "is not in the graph: it was deleted",
                    "is not in the graph: it is only referred to, by edges that lack it",
                    "is not in the graph, and no record that the ledger knows of names it"}
      .at(static_cast<std::size_t>(state));
}

// Each column is as wide as its longest cell. `sides` has < or > for each.
void add_table(Lines& lines, std::string_view sides, const std::vector<Lines>& rows) {
  if (rows.size() < 2) return;
  std::vector<std::size_t> widths(sides.size());
  for (const Lines& row : rows) {
    for (std::size_t column = 0; column < sides.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  lines.emplace_back();
  for (const Lines& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < sides.size(); ++column) {
      line += sides[column] == '<' ? fmt::format("{:<{}}  ", row[column], widths[column])
                                   : fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void add_runs(Lines& lines, const std::vector<PastRun>& runs) {
  constexpr std::size_t shown_runs = 10;
  std::vector<Lines> rows = {{"run", "started", "command", "state", "took", "epoch", "read",
                              "rejected", "created", "updated", "deleted"}};
  for (std::size_t index = runs.size() - std::min(runs.size(), shown_runs); index < runs.size();
       ++index) {
    const PastRun& run = runs[index];
    rows.push_back({run.run_id.substr(0, 8), utc_text(run.started_ms), run.command,
                    std::string(name_of(run.state)), length_of_time(run.seconds()),
                    grouped(run.epoch), grouped(run.records.read()),
                    grouped(run.records.rejected()),
                    grouped(run.vertices.created + run.edges.created),
                    grouped(run.vertices.updated + run.edges.updated),
                    grouped(run.vertices.deleted + run.edges.deleted)});
  }
  add_table(lines, "<<<<>>>>>>>", rows);
}

}  // namespace

std::string line_of(const Reject& reject, bool with_value) {
  std::string line = fmt::format("{}: {}: ", reject.position, name_of(reject.outcome));
  if (!reject.field.empty()) line += fmt::format("field '{}': ", reject.field);
  line += reject.reason;
  if (with_value && !reject.value.empty()) put_json_text(line += "; it is ", reject.value);
  return line;
}

Lines lines_of(const Explanation& explanation) {
  Lines lines = {fmt::format("{} {}", explanation.description, state_text(explanation.state))};
  if (std::ranges::any_of(explanation.rejects.items,
                          [](const Reject& reject) { return reject.resource.empty(); }))
    lines.emplace_back("  the target differs from this, by what it refused below");
  if (explanation.deletion) lines.push_back("  deleted in " + occasion_text(*explanation.deletion));
  add_element(lines, "  ", explanation);
  add_suppliers(lines, "  ", "referred to by", explanation.mentions);
  if (explanation.edges.count > 0) lines.emplace_back("edges");
  add_excerpt(lines, "  ", explanation.edges, [&](const ExplainedEdge& edge) {
    lines.push_back("  " + edge.description);
    add_element(lines, "    ", edge);
  });
  for (const auto& [heading, rejects] :
       {std::pair("waiting", &explanation.waiting), std::pair("rejects", &explanation.rejects)}) {
    if (rejects->count > 0) lines.emplace_back(heading);
    add_excerpt(lines, "  ", *rejects,
                [&](const Reject& reject) { lines.push_back("  " + line_of(reject, true)); });
  }
  return lines;
}

Lines lines_of(const Status& status) {
  Lines lines = {
      fmt::format("{} in {}, at epoch {}", status.name, status.target, status.epoch),
      fmt::format("ledger    {}, {}", status.state_dir, size_of_bytes(status.ledger_bytes))};
  if (!status.writer.empty()) lines.push_back("writer    " + status.writer);
  if (!status.position.empty()) lines.push_back("position  " + status.position);
  if (status.lag_seconds) lines.push_back("lag       " + length_of_time(*status.lag_seconds));
  for (const std::string& alert : status.alerts) lines.push_back("alert     " + alert);

  std::vector<Lines> rows = {{"type", "count"}};
  for (const Status::VertexCount& type : status.vertices)
    rows.push_back({type.type, grouped(type.count)});
  for (const Status::EdgeCount& type : status.edges) {
    rows.push_back(
        {fmt::format("{}-[{}]->{}", type.source, type.relation, type.target), grouped(type.count)});
  }
  add_table(lines, "<>", rows);

  rows = {{"resource", "owners", "behind", "position"}};
  for (const Status::Resource& resource : status.resources) {
    rows.push_back({resource.name, grouped(resource.owners), grouped(resource.behind),
                    fmt::format("{}", fmt::join(resource.positions, "; "))});
  }
  add_table(lines, "<>><", rows);

  rows = {{"rejects", "count", "first", "cause"}};
  for (const Status::RejectGroup& group : status.rejects) {
    rows.push_back({std::string(name_of(group.outcome)), grouped(group.count),
                    group.positions.front(),
                    (group.field.empty() ? "" : "field '" + group.field + "': ") + group.cause});
  }
  add_table(lines, "<><<", rows);
  add_runs(lines, status.runs);
  return lines;
}

}  // namespace reknit::cli
