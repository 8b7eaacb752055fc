#include "event_log.h"

#include <fmt/core.h>
#include <unistd.h>

#include "findings.h"
#include "source/events/json_events.h"

namespace reknit::simulator {
namespace {

// It waits for each epoch to be confirmed, so that no race decides where epochs end.
class LogReader final : public events::EventSource {
 public:
  LogReader(EventLog& log, Machine& machine) : log_(log), machine_(machine) {}

  void run(events::Position from, events::PackSink& sink) override {
    std::size_t next = offset_in(from);
    if (next < log_.dropped)
      throw Failure("the source was told of a position that was not durable");
    // The follower is idle now, and may not be when the fault is due.
    std::size_t end = next;
    while (end < log_.lines.size() && !machine_.pass(Site::source)) ++end;

    events::JsonEvents reader;
    events::Pack pack{.position = std::move(from), .is_in_order = true};
    while (next < end && !sink.is_closed()) {
      const EventLog::Line& line = log_.lines[next++];
      events::Event event{.origin = log_.name, .line = next};
      reader.read_text(std::nullopt, line.json, {}, event, pack);
      pack.add(std::move(event));
      pack.position.next_offsets = {{log_.name, next}};
      pack.is_open = !line.ends_epoch;
      pack.is_caught_up = line.ends_epoch;
      sink.take(pack, [] {});
      while (line.ends_epoch && !sink.is_closed() && offset_in(sink.durable()) < next)
        ::usleep(100);
      log_.dropped = offset_in(sink.durable());
    }
    if (end < log_.lines.size()) throw Error(ErrorKind::source, "the log cannot be read");
  }

 private:
  std::size_t offset_in(const events::Position& position) const {
    return events::by_name(position.next_offsets)[log_.name];
  }

  EventLog& log_;
  Machine& machine_;
};

}  // namespace

std::unique_ptr<events::EventSource> EventLog::connect(Machine& machine) {
  return std::make_unique<LogReader>(*this, machine);
}

std::string event_json(const World& world, const Mapping& mapping, const Entry& event) {
  const bool has_row = event.op == 'c' || event.op == 'u';
  const bool has_old_row = event.old_key && event.op != 't';
  return fmt::format(
      R"({{"op":"{}","before":{},"after":{},"source":{{"table":"{}"}}}})",
      event.record.is_unreadable ? '?' : event.op,
      has_old_row ? record_json(world, mapping, {.key = *event.old_key}) : "null",
      has_row && !event.record.is_unreadable ? record_json(world, mapping, event.record) : "null",
      mapping.name);
}

}  // namespace reknit::simulator
