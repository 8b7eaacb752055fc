#include "source/events/event_topics.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/lists.h"
#include "core/position.h"
#include "core/text.h"
#include "source/events/json_events.h"
#include "source/kafka/consumer.h"

namespace reknit::events {
namespace {

using namespace std::chrono_literals;

constexpr auto between_commits = 1s;
constexpr auto between_surveys = 5s;

std::size_t start_of_topics(const Connection& connection) {
  return std::min(connection.url().find('/', std::size("kafka://") - 1), connection.url().size());
}

std::vector<std::string> topics_of(const Connection& connection) {
  std::vector<std::string> topics;
  std::string_view rest = std::string_view(connection.url()).substr(start_of_topics(connection));
  for (rest = cut_from(rest, '/'); !rest.empty();) {
    const std::string_view others = cut_from(rest, ',');
    const std::string topic(trim(rest));
    const bool is_name = topic.find_first_not_of(
                             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") ==
                         std::string::npos;
    if (!is_name) {
      topics.clear();
      break;
    }
    if (!topic.empty() && !is_among(topic, topics)) topics.push_back(topic);
    rest = others;
  }
  if (topics.empty()) {
    throw Error(ErrorKind::manifest, "--events must end with the names of the topics",
                "write it as in kafka://localhost:9092/shop.public.orders,shop.transaction");
  }
  return topics;
}

class EventTopics final : public EventSource {
 public:
  EventTopics(const Connection& connection, const std::string& group)
      : topics_(topics_of(connection)),
        consumer_(connection.at(connection.url().substr(0, start_of_topics(connection))), group) {}

  void run(Position from, PackSink& sink) override {
    next_offsets_ = by_name(from.next_offsets);
    pack_.position = std::move(from);
    survey(true);
    while (!sink.is_closed()) {
      bool is_drained = false;
      for (auto wait = 50ms; !pack_.is_full() && !is_drained; wait = 0ms) {
        const KafkaMessage* message = consumer_.poll(wait);
        if (message != nullptr) add(*message);
        is_drained = message == nullptr;
      }
      pack_.is_caught_up = is_drained && std::all_of(lanes_.begin(), lanes_.end(), [](auto& lane) {
                             return lane.second.is_at_end;
                           });
      pack_.position.next_offsets = listed(next_offsets_);
      sink.take(pack_, [] {});
      pace(sink.is_congested());
      if (Clock::now() > last_commit_ + between_commits) confirm(sink.durable(), false);
      if (Clock::now() > last_survey_ + between_surveys) survey(false);
    }
  }

  void finish(const Position& durable) override { confirm(durable, true); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Lane {
    std::string name;
    std::int64_t timestamp = 0;  // Of its last message.
    bool is_at_end = false;
    bool is_paused = false;
  };

  // Takes up new partitions. Since it needs an answer, it also notices that the brokers are gone.
  void survey(bool is_first) {
    last_survey_ = Clock::now();
    const std::vector<Partition> partitions = consumer_.partitions_of(topics_, true);
    if (!is_first && partitions.size() == lanes_.size()) return;
    // Debezium makes a table's topic with its first event, but some topic must be there.
    if (partitions.empty()) consumer_.partitions_of(topics_);
    if (is_first) warn_of_missing_topics(partitions);
    const Offsets firsts = consumer_.first_offsets(partitions);
    const Offsets ends = consumer_.end_offsets(partitions);
    Offsets starts;
    lanes_.clear();
    for (const Partition& partition : partitions) {
      const std::string& name = (lanes_[partition] = {partition.name()}).name;
      const auto first = static_cast<std::uint64_t>(firsts.at(partition));
      const auto [known, is_new] = next_offsets_.try_emplace(name, first);
      if (is_new && first > 0) pack_.lacks_start = true;
      if (known->second < first)
        throw Gap(fmt::format("{} has dropped events that the ledger has not seen", name));
      if (known->second > std::max<std::uint64_t>(first, ends.at(partition)))
        throw Gap(fmt::format("{} ends before what the ledger has seen of it", name));
      starts[partition] = static_cast<std::int64_t>(known->second);
    }
    consumer_.assign(starts);
    for (const Partition& partition : partitions) consumer_.resume(partition);
  }

  void warn_of_missing_topics(const std::vector<Partition>& partitions) {
    for (const std::string& topic : topics_) {
      const auto is_its = [&](const Partition& partition) { return partition.topic == topic; };
      if (std::any_of(partitions.begin(), partitions.end(), is_its)) continue;
      pack_.warnings.push_back(fmt::format(
          "there is no topic '{}'; check its name, unless its first event is yet to come", topic));
    }
  }

  void add(const KafkaMessage& message) {
    Lane& lane = lanes_.at(message.partition);
    lane.is_at_end = message.is_end;
    const auto offset = static_cast<std::uint64_t>(message.offset);
    std::uint64_t& next = next_offsets_[lane.name];
    if (offset < next) return;
    next = message.is_end ? offset : offset + 1;
    pack_.shown_position = fmt::format("{}:{}", lane.name, next);
    if (message.is_end) return;
    lane.timestamp = message.timestamp;
    Event event{.origin = message.partition.topic,
                .line = line_in_partition(message.partition.number, offset)};
    events_.read_text(message.key, message.value, {message.partition.topic, lane.name, offset},
                      event, pack_);
    pack_.add(std::move(event));
  }

  // Holds back the partitions that are ahead in time, since what they bring would only wait.
  void pace(bool is_congested) {
    constexpr std::int64_t allowed_lead_ms = 1000;
    std::int64_t slowest = std::numeric_limits<std::int64_t>::max();
    for (const auto& entry : lanes_) {
      if (!entry.second.is_at_end) slowest = std::min(slowest, entry.second.timestamp);
    }
    for (auto& [partition, lane] : lanes_) {
      const std::int64_t lead = lane.is_at_end ? 0 : lane.timestamp - slowest;
      const bool pauses = lane.is_paused ? lead > 0 : is_congested && lead > allowed_lead_ms;
      if (pauses && !lane.is_paused) consumer_.pause(partition);
      if (!pauses && lane.is_paused) consumer_.resume(partition);
      lane.is_paused = pauses;
    }
  }

  void confirm(const Position& durable, bool waits) {
    last_commit_ = Clock::now();
    if (!waits && durable.next_offsets == confirmed_) return;
    confirmed_ = durable.next_offsets;
    const Marks marks = by_name(confirmed_);
    Offsets offsets;
    for (const auto& [partition, lane] : lanes_) {
      if (const auto found = marks.find(lane.name); found != marks.end())
        offsets[partition] = static_cast<std::int64_t>(found->second);
    }
    if (!offsets.empty()) consumer_.commit(offsets, waits);
  }

  std::vector<std::string> topics_;
  Consumer consumer_;
  JsonEvents events_;
  std::map<Partition, Lane> lanes_;
  Marks next_offsets_;
  std::vector<Mark> confirmed_;
  Clock::time_point last_commit_;
  Clock::time_point last_survey_;
  Pack pack_;
};

}  // namespace

std::unique_ptr<EventSource> open_event_topics(const Connection& connection,
                                               const std::string& group) {
  return std::make_unique<EventTopics>(connection, group);
}

}  // namespace reknit::events
