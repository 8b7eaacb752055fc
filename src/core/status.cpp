#include "reknit/status.h"

#include "core/clock.h"
#include "core/report_json.h"

namespace reknit {
namespace {

void put_past_run(JsonObject& object, const PastRun& run) {
  object.text("run_id", run.run_id).text("command", run.command).text("state", name_of(run.state));
  if (!run.failure.empty()) object.text("failure", run.failure);
  object.text("started", utc_text(run.started_ms));
  put_json_real(object.field("seconds"), run.seconds());
  put_counts(object.number("epoch", run.epoch), run);
  if (run.waiting_events > 0) object.number("waiting_events", run.waiting_events);
}

void put_reject_group(JsonObject& object, const Status::RejectGroup& group) {
  object.text("outcome", name_of(group.outcome)).text("resource", group.resource);
  object.text("field", group.field).text("cause", group.cause).number("count", group.count);
  put_texts(object.field("positions"), group.positions);
}

}  // namespace

std::string Status::to_json() const {
  std::string out;
  JsonObject status(out);
  status.text("name", name).text("target", target).text("state_dir", state_dir);
  status.text("time", utc_text(time_ms)).number("epoch", epoch);
  status.number("ledger_bytes", ledger_bytes).text("writer", writer);
  status.field("undelivered") += is_undelivered ? "true" : "false";
  put_json_value(status.field("lag_seconds"),
                 lag_seconds ? Value{.kind = ValueKind::real, .real = *lag_seconds} : Value());
  status.text("position", position);
  put_objects(status.field("vertices"), vertices, [](JsonObject& object, const auto& entry) {
    object.text("type", entry.type).number("count", entry.count);
  });
  put_objects(status.field("edges"), edges, [](JsonObject& object, const auto& entry) {
    object.text("source", entry.source).text("relation", entry.relation);
    object.text("target", entry.target).number("count", entry.count);
  });
  put_objects(status.field("resources"), resources, [](JsonObject& object, const auto& entry) {
    object.text("name", entry.name).number("owners", entry.owners).number("behind", entry.behind);
    put_texts(object.field("positions"), entry.positions);
  });
  put_objects(status.field("rejects"), rejects, put_reject_group);
  put_objects(status.field("runs"), runs, put_past_run);
  put_texts(status.field("alerts"), alerts);
  status.close();
  return out;
}

}  // namespace reknit
