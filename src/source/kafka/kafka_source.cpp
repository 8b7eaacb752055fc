#include "source/kafka/kafka_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <unordered_map>

#include "core/archive.h"
#include "core/hash.h"
#include "core/sorter.h"
#include "core/text.h"
#include "reknit/error.h"
#include "source/kafka/message_block.h"

namespace reknit {

// How far a partition has been read. The ledger keeps these.
struct Bookmark {
  Partition partition;
  std::int64_t first = 0;  // Where the connector began. Not 0 only if that was at `latest`.
  std::int64_t next = 0;
  // Of the last message, to tell the partition from another that has taken its name.
  std::optional<std::int64_t> last;
  std::uint64_t last_hash = 0;
};

void fields(auto& archive, Bookmark& mark) {
  archive(mark.partition.topic, mark.partition.number, mark.first, mark.next, mark.last,
          mark.last_hash);
}

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = Consumer::Milliseconds;
using Start = TopicUse::Start;

constexpr int index_bytes = 4;
constexpr int offset_bytes = 8;

struct Stretch {
  Bookmark mark;  // Moves on as it is read.
  std::int64_t start = 0;
  std::int64_t end = 0;
  bool continues = false;  // From the ledger's bookmark.
  // The offset of each key's last tombstone.
  std::unordered_map<std::string, std::int64_t> tombstones;

  bool is_read() const { return mark.next >= end; }
};

std::uint64_t hash_of_message(const KafkaMessage& message) {
  return hash_of(message.key.value_or(""), message.timestamp);
}

// All messages are fetched before the first is handed on, since a tombstone withdraws those before
// it, and since the partitions arrive mixed and must be read in one order.
class KafkaSource final : public Source {
 public:
  KafkaSource(const KafkaConnector& kafka, const Connection& connection, TopicUse use)
      : kafka_(kafka), use_(std::move(use)), consumer_(connection, kafka.group) {}

  std::unique_ptr<Block> next_block() override {
    if (!std::exchange(has_fetched_, true)) {
      messages_.emplace(use_.scratch);
      find_stretches();
      await_news();
      fetch();
      sorted_.emplace(messages_->read());
    }
    if (sorted_ && sorted_->valid()) return take_block();
    sorted_.reset();
    messages_.reset();
    return nullptr;
  }

  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string shortfall() const override { return shortfall_; }

  std::string version() const override {
    std::string text;
    for (const auto& [partition, next] : next_offsets()) {
      text += fmt::format("{}{}:{}", text.empty() ? "" : " ", partition.name(), next);
    }
    return text;
  }

  void resume_from(const std::string& position) override {
    for (const Bookmark& mark : unpack<std::vector<Bookmark>>(position)) {
      bookmarks_[mark.partition] = mark;
    }
  }

  std::string position() const override {
    std::vector<Bookmark> marks;
    marks.reserve(stretches_.size());
    for (const Stretch& stretch : stretches_) marks.push_back(stretch.mark);
    return pack(marks);
  }

  std::string shown_position() const override {
    std::string shown;
    for (const Stretch& stretch : stretches_) {
      shown += fmt::format("{}{}:{}", shown.empty() ? "" : ", ", stretch.mark.partition.name(),
                           stretch.mark.next);
    }
    return shown;
  }

  void confirm() override {
    try {
      consumer_.commit(next_offsets());
    } catch (const Error& error) {
      use_.warn(
          fmt::format("{}; the ledger has them, and the next run commits them", error.what()));
    }
  }

 private:
  bool resumes() const { return use_.start == Start::last_position; }

  Offsets next_offsets() const {
    Offsets next;
    for (const Stretch& stretch : stretches_) next[stretch.mark.partition] = stretch.mark.next;
    return next;
  }

  void find_stretches() {
    partitions_ = consumer_.partitions_of(kafka_.topics);
    const Offsets firsts = consumer_.first_offsets(partitions_);
    const Offsets ends = consumer_.end_offsets(partitions_);
    const bool begins_late =
        kafka_.starts_at_latest && use_.start != Start::beginning && bookmarks_.empty();
    const Offsets committed = begins_late ? consumer_.committed_offsets(partitions_) : Offsets();

    for (const Partition& partition : partitions_) {
      const std::int64_t oldest = firsts.at(partition);
      Stretch stretch{.mark = {partition}, .end = std::max(ends.at(partition), oldest)};
      Bookmark& mark = stretch.mark;
      if (begins_late) {
        const auto found = committed.find(partition);
        mark.first = found == committed.end() ? stretch.end : std::min(found->second, stretch.end);
      } else if (const auto found = bookmarks_.find(partition); found != bookmarks_.end()) {
        stretch.continues = resumes();
        if (resumes()) mark = found->second;
        if (found->second.next <= stretch.end) mark.first = found->second.first;
      }
      if (stretch.continues && mark.next < oldest) {
        refuse(partition, "has dropped messages that no run has read");
      }
      if (mark.next > stretch.end) refuse(partition, "ends before what has been read of it");
      if (mark.last < oldest) mark.last.reset();
      stretch.start = mark.next = std::max({mark.next, mark.first, oldest});
      if (stretch.start > 0 && shortfall_.empty()) {
        shortfall_ = fmt::format("reads {} from offset {}, {}", partition.name(), stretch.start,
                                 stretch.start == oldest ? "the oldest that the broker still has"
                                                         : "not from its beginning");
      }
      index_of_[partition] = stretches_.size();
      stretches_.push_back(std::move(stretch));
    }
  }

  [[noreturn]] static void refuse(const Partition& partition, std::string_view problem) {
    throw Error(ErrorKind::guard,
                fmt::format("the partition {} {}; nothing was written", partition.name(), problem),
                "`load` reads the topic as it is now, and later runs go on from there");
  }

  std::size_t count_unread() const {
    return std::count_if(stretches_.begin(), stretches_.end(),
                         [](const Stretch& stretch) { return !stretch.is_read(); });
  }

  void await_news() {
    const Milliseconds idle(std::min(kafka_.idle_ms, kafka_.max_wait_ms.value_or(kafka_.idle_ms)));
    const Clock::time_point deadline = Clock::now() + idle;
    while (count_unread() == 0 && Clock::now() < deadline) {
      std::this_thread::sleep_until(
          std::min(Clock::now() + Milliseconds(kafka_.poll_timeout_ms), deadline));
      for (const auto& [partition, end] : consumer_.end_offsets(partitions_)) {
        Stretch& stretch = stretches_[index_of_.at(partition)];
        stretch.end = std::max(stretch.end, end);
      }
    }
  }

  void fetch() {
    Offsets starts;
    for (const Stretch& stretch : stretches_) {
      if (stretch.is_read()) continue;
      starts[stretch.mark.partition] = stretch.mark.last.value_or(stretch.start);
    }
    if (starts.empty()) return;
    consumer_.assign(starts);
    const Milliseconds wait = std::min(Milliseconds(kafka_.poll_timeout_ms), consumer_.timeout());
    const Clock::time_point begun = Clock::now();
    Clock::time_point last_progress = begun;
    for (std::size_t unread = starts.size(); unread > 0;) {
      const KafkaMessage* message = consumer_.poll(wait);
      Stretch* stretch = message ? &stretches_[index_of_.at(message->partition)] : nullptr;
      if (stretch == nullptr || !take(*message, *stretch)) {
        // Silence is never the end: only the offsets tell that.
        if (Clock::now() - last_progress < consumer_.timeout()) continue;
        consumer_.fail(
            fmt::format("nothing came for {} s, with {} not read to the end",
                        consumer_.timeout().count() / 1000, counted(unread, "partition")),
            "run it again; the connection's `timeout` is how long a run waits");
      }
      last_progress = Clock::now();
      if (stretch->is_read()) {
        consumer_.pause(stretch->mark.partition);
        --unread;
      }
      // A read from the start would, if it stopped early, take owners back to older messages.
      if (unread > 0 && resumes() && kafka_.max_wait_ms &&
          last_progress - begun >= Milliseconds(*kafka_.max_wait_ms)) {
        shortfall_ = "stopped at `max_wait_ms`";
        use_.warn("stopped reading Kafka at `max_wait_ms`; the next run goes on from there");
        break;
      }
    }
    consumer_.assign({});
    if (late_tombstones_ == 0) return;
    use_.warn(fmt::format("{} cannot remove what earlier runs wrote; `load` or `sync --prune` does",
                          counted(late_tombstones_, "tombstone")));
  }

  // False if it brings the read no further.
  bool take(const KafkaMessage& message, Stretch& stretch) {
    Bookmark& mark = stretch.mark;
    if (stretch.is_read()) return false;
    if (message.offset >= stretch.end) {
      mark.next = stretch.end;
      return true;
    }
    if (message.is_end) return false;
    if (message.offset == mark.last && hash_of_message(message) != mark.last_hash) {
      refuse(mark.partition, "is not the one that earlier runs read");
    }
    if (message.offset < mark.next) return false;

    mark.next = message.offset + 1;
    mark.last = message.offset;
    mark.last_hash = hash_of_message(message);
    if (message.key && !message.value) {
      stretch.tombstones[std::string(*message.key)] = message.offset;
      if (stretch.continues && stretch.start > 0) ++late_tombstones_;
    }
    key_.clear();
    put_fixed(key_, &stretch - stretches_.data(), index_bytes);
    put_fixed(key_, message.offset, offset_bytes);
    pack_message(message, kafka_.includes_headers, value_);
    messages_->add(key_, value_);
    return true;
  }

  std::unique_ptr<Block> take_block() {
    const std::string prefix(sorted_->key().substr(0, index_bytes));
    const Stretch& stretch = stretches_[ByteReader(prefix).fixed(index_bytes)];
    auto block = std::make_unique<MessageBlock>(kafka_, stretch.mark.partition);
    block->log = {.replaces_earlier = use_.replaces_owners, .continues = stretch.continues};
    for (; sorted_->has_prefix(prefix) && !block->is_full(); sorted_->next()) {
      const auto offset = static_cast<std::int64_t>(
          ByteReader(sorted_->key().substr(index_bytes)).fixed(offset_bytes));
      bool is_withdrawn = false;
      if (const auto key = key_of_packed(sorted_->value()); key && !stretch.tombstones.empty()) {
        const auto tombstone = stretch.tombstones.find(std::string(*key));
        is_withdrawn = tombstone != stretch.tombstones.end() && tombstone->second > offset;
      }
      block->add(offset, sorted_->value(), is_withdrawn);
    }
    return block;
  }

  const KafkaConnector& kafka_;
  TopicUse use_;
  Consumer consumer_;
  std::map<Partition, Bookmark> bookmarks_;  // The ledger's.

  std::vector<Partition> partitions_;
  std::vector<Stretch> stretches_;  // One for each partition.
  std::map<Partition, std::size_t> index_of_;
  std::string shortfall_;
  std::uint64_t late_tombstones_ = 0;

  bool has_fetched_ = false;
  std::optional<Sorter> messages_;
  std::optional<SortedReader> sorted_;
  std::string key_;
  std::string value_;
};

}  // namespace

std::unique_ptr<Source> open_topics(const KafkaConnector& kafka, const Connection& connection,
                                    TopicUse use) {
  return std::make_unique<KafkaSource>(kafka, connection, std::move(use));
}

}  // namespace reknit
