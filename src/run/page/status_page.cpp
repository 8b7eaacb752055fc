#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <span>

#include "core/clock.h"
#include "core/text.h"
#include "run/page/html.h"

namespace reknit {
namespace page {
namespace {

constexpr std::size_t charted_runs = 60;
constexpr std::size_t listed_runs = 15;

// The policy lets the page load nothing and run nothing, should some text ever go unescaped.
constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1c2128;--soft:#57606a;--rule:#d8dde3;
--bad:#c0262d;--h0:#1f66c1;--h1:#1a7f4b;--h2:#a85b00;--h3:#8250df;--h4:#0b7a85;--h5:#b8327f}
@media (prefers-color-scheme:dark){:root{--page:#0f1318;--card:#191f27;--ink:#e6edf3;--soft:#a0aab6;
--rule:#333c47;--bad:#ff8a84;--h0:#6cb0ff;--h1:#5bd08b;--h2:#f0b04f;--h3:#c3a1ff;--h4:#55cdd8;--h5:#ff92cb}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:1200px;padding:16px;background:var(--page);color:var(--ink);
font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere;font-variant-numeric:tabular-nums}
h1{margin:0;font-size:26px}h2{margin:0 0 10px;font-size:17px}p{margin:4px 0}
.soft,th,dt{color:var(--soft);font-weight:400}.bad,.failed,.stopped{color:var(--bad)}
section,dl div,.alert{background:var(--card);border:1px solid var(--rule);border-radius:10px;padding:14px}
section{margin-bottom:12px}.alert{margin:8px 0;padding:8px 14px;border-left:4px solid var(--bad)}
dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:12px;margin:14px 0 12px}
dd{margin:0;font-size:22px;font-weight:600}
@media (min-width:900px){main{display:grid;grid-template-columns:fit-content(45%) minmax(0,1fr);gap:12px;align-items:start}}
main>*{min-width:0}.scroll{overflow-x:auto}
table{width:100%;border-collapse:collapse;font-size:14px}
th,td{padding:5px 12px 5px 0;text-align:left;vertical-align:top;border-top:1px solid var(--rule)}
th{border:0}th,td.n,td.one{white-space:nowrap}td.n,th.n{text-align:right}tr.more td{border:0;padding-top:0}
.runs{container-type:inline-size}
@container (max-width:760px){#runs tr{display:flex;flex-wrap:wrap;padding:5px 0;border-top:1px solid var(--rule)}
#runs tr:first-child{display:none}#runs td,#runs .more{border:0;padding:0 12px 0 0}
#runs td[title]::before{content:attr(title) " ";color:var(--soft)}}
summary{cursor:pointer;color:var(--soft);margin-top:6px}
.h0{--hue:var(--h0)}.h1{--hue:var(--h1)}.h2{--hue:var(--h2)}.h3{--hue:var(--h3)}.h4{--hue:var(--h4)}.h5{--hue:var(--h5)}
text{fill:var(--ink);font-size:14px}text.n{text-anchor:end;fill:var(--soft)}.vertex text{font-weight:600}
rect{fill:var(--hue);fill-opacity:.12;stroke:var(--hue);stroke-width:1.5}
path{fill:none;stroke:var(--hue,var(--soft));stroke-width:1.5}.tip{fill:var(--hue);stroke:none}
.chart{display:flex;gap:2px;height:120px;margin-top:8px}
.chart div{flex:1;max-width:48px;display:flex;flex-direction:column-reverse;border-bottom:3px solid var(--soft)}
.chart div.failed,.chart div.stopped{border-color:var(--bad);background:repeating-linear-gradient(45deg,var(--bad) 0 1px,transparent 1px 6px)}
i{background:var(--hue);display:block;min-height:2px}
.key i{display:inline-block;width:10px;height:10px;margin-right:4px}.key span{margin-right:12px;white-space:nowrap}
.cause{padding:8px 0;border-top:1px solid var(--rule)}code{font-size:13px;color:var(--soft)}
</style>
)";

std::string short_time(std::uint64_t time_ms) {
  return utc_text(time_ms).substr(0, 16).replace(10, 1, " ");
}

std::string number_cell(std::uint64_t number) {
  return R"(<td class="n">)" + grouped(number);
}

template <typename Entry>
std::uint64_t total_of(const std::vector<Entry>& entries) {
  std::uint64_t total = 0;
  for (const Entry& entry : entries) total += entry.count;
  return total;
}

ChangeCounts changes_of(const PastRun& run) {
  return {run.vertices.created + run.edges.created, run.vertices.updated + run.edges.updated,
          run.vertices.deleted + run.edges.deleted};
}

std::span<const PastRun> last_runs(const Status& status, std::size_t count) {
  return std::span(status.runs).last(std::min(count, status.runs.size()));
}

std::string heading_of(const Status& status) {
  std::string html = fmt::format(
      R"(<title>{0}: status</title><h1>{0}</h1><p class="soft">{1} · epoch {2} · ledger {3} · as of {4} UTC</p>)",
      escaped(status.name), escaped(status.target), grouped(status.epoch),
      size_of_bytes(status.ledger_bytes), short_time(status.time_ms));
  if (!status.writer.empty()) html += "<p>Being written by " + escaped(status.writer) + "</p>";
  if (!status.position.empty()) html += "<p>Followed up to " + escaped(status.position) + "</p>";
  for (const std::string& alert : status.alerts)
    html += R"(<p class="alert">)" + escaped(alert) + "</p>";

  std::uint64_t deferred = 0;
  for (const Status::RejectGroup& group : status.rejects)
    deferred += group.outcome == Outcome::deferred ? group.count : 0;
  const std::uint64_t rejected = total_of(status.rejects) - deferred;
  const auto figure = [](std::string_view name, const std::string& text, bool is_bad = false) {
    return fmt::format(R"(<div><dt>{}<dd class="{}">{}</div>)", name, is_bad ? "bad" : "", text);
  };
  return html + "<dl>" + figure("Vertices", grouped(total_of(status.vertices))) +
         figure("Edges", grouped(total_of(status.edges))) +
         figure("Lag", status.lag_seconds ? length_of_time(*status.lag_seconds) : "unknown") +
         figure("Rejected", grouped(rejected), rejected > 0) +
         figure("Deferred", grouped(deferred)) + "</dl>";
}

std::string schema_of(const Status& status) {
  std::string rows;
  for (const Status::VertexCount& type : status.vertices)
    rows += "<tr><td>" + escaped(type.type) + number_cell(type.count);
  for (const Status::EdgeCount& type : status.edges) {
    rows += "<tr><td>" + escaped(type.source + " → " + type.relation + " → " + type.target) +
            number_cell(type.count);
  }
  return R"(<section><h2>Schema</h2><div class="scroll">)" + draw_schema(status) +
         "</div><details><summary>As a table</summary><table>" + rows +
         "</table></details></section>";
}

// On a plain scale, a first load would flatten all later runs.
double percent_of_chart(std::uint64_t part, const ChangeCounts& bar, std::uint64_t most) {
  const auto total = static_cast<double>(bar.created + bar.updated + bar.deleted);
  return 100 * std::log1p(total) / std::log1p(most) * static_cast<double>(part) / total;
}

std::string chart_of(std::span<const PastRun> runs) {
  std::uint64_t most = 0;
  for (const PastRun& run : runs) {
    const ChangeCounts changes = changes_of(run);
    most = std::max(most, changes.created + changes.updated + changes.deleted);
  }
  std::string html =
      R"(<p class="key soft"><span><i class="h1"></i>created</span> <span><i class="h0"></i>updated</span>)"
      R"( <span><i class="h2"></i>deleted</span> <span>hatched: did not finish</span></p><div class="chart">)";
  for (const PastRun& run : runs) {
    const ChangeCounts changes = changes_of(run);
    html += fmt::format(
        R"(<div class="{0}" title="{1} {2}, {0}: {3} created, {4} updated, {5} deleted">)",
        name_of(run.state), short_time(run.started_ms), escaped(run.command), changes.created,
        changes.updated, changes.deleted);
    for (const auto& [hue, count] : {std::pair(1, changes.created), std::pair(0, changes.updated),
                                     std::pair(2, changes.deleted)}) {
      if (count == 0) continue;
      html += fmt::format(R"(<i class="h{}" style="height:{:.1f}%"></i>)", hue,
                          percent_of_chart(count, changes, most));
    }
    html += "</div>";
  }
  return html +
         fmt::format(
             R"(</div><p class="soft">{} from {} to {}. The scale is logarithmic, up to {}.</p>)",
             counted(runs.size(), "run"), short_time(runs.front().started_ms),
             short_time(runs.back().started_ms),
             grouped(most) + (most == 1 ? " change" : " changes"));
}

std::string runs_of(const Status& status) {
  if (status.runs.empty()) return "<section><h2>Runs</h2><p>There has been none.</p></section>";
  constexpr std::array count_names = {"read", "rejected", "created", "updated", "deleted"};
  std::string rows;
  for (const PastRun& run : std::views::reverse(last_runs(status, listed_runs))) {
    const ChangeCounts changes = changes_of(run);
    rows += fmt::format(
        R"(<tr><td class="one">{0}<td class="one">{1}<td class="one {2}">{2}<td class="n">{3})",
        short_time(run.started_ms), escaped(run.command), name_of(run.state),
        length_of_time(run.seconds()));
    const std::array counts = {run.records.read(), run.records.rejected(), changes.created,
                               changes.updated, changes.deleted};
    for (std::size_t column = 0; column < counts.size(); ++column) {
      rows += fmt::format(R"(<td class="n" title="{}">{})", count_names.at(column),
                          grouped(counts.at(column)));
    }
    if (!run.failure.empty())
      rows += R"(<tr class="more"><td colspan="9" class="bad">)" + escaped(run.failure);
  }
  std::string heads = R"(<tr><th>started<th>command<th>state<th class="n">took)";
  for (const char* name : count_names) heads += fmt::format(R"(<th class="n">{})", name);
  return "<section><h2>Runs</h2>" + chart_of(last_runs(status, charted_runs)) +
         R"(<div class="scroll runs"><table id="runs">)" + heads + rows +
         "</table></div></section>";
}

std::string rejects_of(const Status& status) {
  std::string html = R"(<section id="rejects"><h2>Rejects by cause</h2>)";
  if (status.rejects.empty()) html += "<p>No record is rejected or deferred.</p>";
  for (const Status::RejectGroup& group : status.rejects) {
    std::string positions;
    for (const std::string& position : group.positions)
      positions += (positions.empty() ? "" : ", ") + position;
    html += fmt::format(
        R"(<div class="cause"><b class="{}">{} {}</b>{}<p>{}</p><code>{}{}</code></div>)",
        group.outcome == Outcome::deferred ? "" : "bad", grouped(group.count),
        name_of(group.outcome), group.resource.empty() ? "" : " in " + escaped(group.resource),
        escaped((group.field.empty() ? "" : "field '" + group.field + "': ") + group.cause),
        escaped(positions), group.count > group.positions.size() ? ", …" : "");
  }
  return html + "</section>";
}

std::string resources_of(const Status& status) {
  std::string html =
      R"(<section><h2>Resources</h2><table><tr><th>name<th class="n">owners<th class="n">behind)";
  for (const Status::Resource& resource : status.resources) {
    html += "<tr><td>" + escaped(resource.name);
    for (const std::string& position : resource.positions)
      html += "<br><code>at " + escaped(position) + "</code>";
    html += number_cell(resource.owners) + number_cell(resource.behind);
  }
  return html + "</table></section>";
}

}  // namespace
}  // namespace page

std::string Status::to_html() const {
  using namespace page;
  return std::string(page_head) + heading_of(*this) + "\n<main><div>" + schema_of(*this) + "\n" +
         resources_of(*this) + "</div>\n<div>" + runs_of(*this) + "\n" + rejects_of(*this) +
         "</div></main></html>\n";
}

}  // namespace reknit
