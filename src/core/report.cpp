#include "reknit/report.h"

#include <cmath>
#include <numeric>

#include "core/report_json.h"

namespace reknit {
namespace {

void add(ChangeCounts& sum, const ChangeCounts& more) {
  sum.created += more.created;
  sum.updated += more.updated;
  sum.deleted += more.deleted;
}

void put_changes(std::string& out, const ChangeCounts& changes) {
  JsonObject(out)
      .number("created", changes.created)
      .number("updated", changes.updated)
      .number("deleted", changes.deleted)
      .close();
}

void put_records(std::string& out, const RecordCounts& counts) {
  JsonObject records(out);
  records.number("read", counts.read());
  for (std::size_t index = 0; index < outcome_names.size(); ++index) {
    records.number(outcome_names.at(index), counts.by_outcome.at(index));
  }
  records.close();
}

void put_plan(std::string& out, const std::vector<PlannedChange>& plan) {
  out.push_back('[');
  for (const PlannedChange& planned : plan) {
    if (&planned != plan.data()) out.push_back(',');
    JsonObject entry(out);
    entry.text("type", planned.type).text("change", name_of(planned.change));
    put_texts(entry.number("count", planned.count).field("examples"), planned.examples);
    entry.close();
  }
  out.push_back(']');
}

void put_outcome(JsonObject& object, const RecordOutcome& record) {
  object.text("resource", record.resource)
      .text("position", record.position)
      .text("outcome", name_of(record.outcome));
}

}  // namespace

void put_counts(JsonObject& object, const Counts& counts) {
  put_records(object.field("records"), counts.records);
  put_changes(object.field("vertices"), counts.vertices);
  put_changes(object.field("edges"), counts.edges);
}

void put_texts(std::string& out, const std::vector<std::string>& texts) {
  Value list{.kind = ValueKind::list};
  for (const std::string& text : texts)
    list.items.push_back({.kind = ValueKind::text, .text = text});
  put_json_value(out, list);
}

std::uint64_t RecordCounts::read() const {
  return std::accumulate(by_outcome.begin(), by_outcome.end(), std::uint64_t{0});
}

std::uint64_t RecordCounts::rejected() const {
  return (*this)[Outcome::invalid] + (*this)[Outcome::conflict] + (*this)[Outcome::dangling];
}

Counts& Counts::operator+=(const Counts& other) {
  for (std::size_t index = 0; index < outcome_names.size(); ++index) {
    records.by_outcome.at(index) += other.records.by_outcome.at(index);
  }
  add(vertices, other.vertices);
  add(edges, other.edges);
  return *this;
}

std::string Report::to_json() const {
  std::string out;
  JsonObject report(out);
  report.text("run_id", run_id).number("epoch", epoch);
  put_counts(report, *this);
  report.number("key_only_vertices", key_only_vertices);
  report.number("disagreeing_vertices", disagreeing_vertices);
  report.number("unapplied", unapplied);

  JsonObject by_name(report.field("resources"));
  for (const auto& [name, resource] : resources) {
    JsonObject entry(by_name.field(name));
    put_counts(entry, resource);
    entry.text("source_version", resource.source_version).close();
  }
  by_name.close();
  if (unrouted.read() > 0) put_records(report.field("unrouted"), unrouted);

  JsonObject stages(report.field("seconds"));
  for (const auto& [stage, time] : seconds) {
    put_json_real(stages.field(stage), std::round(time * 1000) / 1000);
  }
  stages.close();
  JsonObject(report.field("work"))
      .number("records_recognised", work.records_recognised)
      .number("ledger_rows_read", work.ledger_rows_read)
      .number("ledger_bytes_written", work.ledger_bytes_written)
      .close();

  put_texts(report.field("warnings"), warnings);
  put_texts(report.field("notes"), notes);
  if (plan) put_plan(report.field("plan"), *plan);
  report.close();
  return out;
}

std::string RecordOutcome::to_json() const {
  std::string out;
  JsonObject record(out);
  put_outcome(record, *this);
  record.close();
  return out;
}

std::string Reject::to_json(bool with_value) const {
  std::string out;
  JsonObject reject(out);
  put_outcome(reject, *this);
  reject.text("field", field).text("reason", reason);
  if (missing) {
    reject.text("edge", missing->edge);
    JsonObject end(reject.field("missing"));
    end.text("vertex", missing->vertex).field("key").append(missing->key_json);
    end.close();
  } else if (with_value) {
    reject.text("value", value);
  }
  reject.close();
  return out;
}

}  // namespace reknit
