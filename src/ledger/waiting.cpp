#include "ledger/waiting.h"

#include <map>
#include <optional>
#include <set>

#include "core/element.h"

namespace reknit {
namespace {

enum class Post : std::uint8_t { changed, present, absent };

using MissingSet = std::map<std::string, bool, std::less<>>;  // Each with `has_arrived`.

// For each edge that is kept from the fold: the ends that it lacks, with no position yet.
using BlockedEdges = std::multimap<std::string, MissingEnd, std::less<>>;

struct ReadRecord {
  RecordId id{};
  std::uint64_t line = 0;
  std::string claims;
};

class WaitingEdges {
 public:
  WaitingEdges(Epoch& epoch, const EpochPlan& plan, Intake& intake)
      : epoch_(epoch),
        plan_(plan),
        intake_(intake),
        owners_(epoch.store.cursor(Table::owner)),
        missing_(epoch.store.cursor(Table::missing)) {}

  void run() {
    if (plan_.retries) post_arrivals();
    for (SortedReader posts = epoch_.waiting.read(); posts.valid();) settle_owner(posts);
    epoch_.waiting.clear();
  }

 private:
  void post_arrivals() {
    Cursor rows = epoch_.store.cursor(Table::missing);
    for (rows.seek({}); rows.valid(); rows.next()) {
      for (const MissingVertex& missing : unpack<MissingRow>(rows.value()).vertices) {
        if (missing.has_arrived) post_answer(epoch_, rows.key(), missing.vertex, true);
      }
    }
  }

  void settle_owner(SortedReader& posts) {
    const std::string id(posts.key());
    const std::string stored_row(missing_.find(id) ? missing_.value() : "");
    const MissingRow stored = stored_row.empty() ? MissingRow() : unpack<MissingRow>(stored_row);
    MissingSet missed;
    for (const MissingVertex& missing : stored.vertices)
      missed[missing.vertex] = missing.has_arrived;

    MissingSet misses = missed;
    std::optional<std::pair<std::string, std::string>> rows;
    for (; posts.valid() && posts.key() == id; posts.next()) {
      ByteReader in(posts.value());
      const auto post = static_cast<Post>(in.byte());
      if (post == Post::changed) {
        rows = {std::string(in.sized()), std::string(in.rest())};
      } else if (post == Post::absent) {
        misses[std::string(in.rest())] = false;
      } else if (const auto found = misses.find(in.rest()); found != misses.end()) {
        found->second = true;
      }
    }
    if (!rows && !owners_.find(id)) throw_damaged();
    Owner before = Owner::from(rows ? std::string_view(rows->first) : owners_.value());
    Owner after = rows ? Owner::from(rows->second) : before;

    std::vector<ReadRecord> records;
    if (!misses.empty()) records = records_of(id);
    if (!records.empty() || plan_.retries) {
      std::erase_if(misses, [](const auto& entry) { return entry.second; });
    }
    BlockedEdges was_blocked;
    BlockedEdges is_blocked;
    const std::string old_edges = live_edges(before.claims, missed, was_blocked);
    const std::string new_edges = live_edges(after.claims, misses, is_blocked);
    before.claims = old_edges;
    after.claims = new_edges;
    epoch_.deltas.diff(id, before, after, Deltas::Part::edges);

    MissingRow row = list_missing(records, stored, after, was_blocked, is_blocked);
    std::set<std::string> lacked;
    for (const auto& [edge, end] : is_blocked) lacked.insert(end.vertex);
    for (const std::string& vertex : lacked) row.vertices.push_back({vertex, misses.at(vertex)});
    const std::string packed = lacked.empty() ? std::string() : pack(row);
    if (packed == stored_row) return;
    if (packed.empty()) {
      epoch_.writes.erase(Table::missing, id);
    } else {
      epoch_.writes.put(Table::missing, id, packed);
    }
  }

  std::string live_edges(std::string_view claims, const MissingSet& misses,
                         BlockedEdges& blocked) const {
    std::string live;
    for (ByteReader in(claims); !in.done();) {
      const std::string_view on_element = take_claims_on_element(in);
      ByteReader first(on_element);
      const Claim claim = take_claim(first);
      if (!is_edge(claim.element)) continue;
      const std::size_t blocked_before = blocked.size();
      const auto check = [&](ClaimFlags need, const std::string& vertex) {
        const auto missing = claim.has(need) ? misses.find(vertex) : misses.end();
        if (missing == misses.end() || (missing->second && !claim.has(claim::rejects))) return;
        blocked.emplace(claim.element, MissingEnd{std::string(claim.element), vertex,
                                                  claim.has(claim::rejects) ? Outcome::dangling
                                                                            : Outcome::deferred});
      };
      if (!misses.empty()) {
        const EdgeEnds ends = ends_of(epoch_.catalog.schema, claim.element);
        check(claim::needs_source, ends.source);
        if (ends.target != ends.source || blocked.size() == blocked_before) {
          check(claim::needs_target, ends.target);
        }
      }
      if (blocked.size() == blocked_before) live.append(on_element);
    }
    return live;
  }

  // The owner's records in this run. None if it was not read, or was held back.
  std::vector<ReadRecord> records_of(std::string_view id) {
    if (!records_) records_.emplace(intake_.records());
    std::vector<ReadRecord> records;
    for (skip_to_owner(*records_, id); records_->has_prefix(id); records_->next()) {
      const StagedRecord record = StagedRecord::at(*records_);
      if (record.part == StagedRecord::Part::fault) return {};
      if (record.part == StagedRecord::Part::content) {
        records.push_back({record.id, record.line, std::string(record.claims)});
      }
    }
    return records;
  }

  // Gives each missing end the positions of the records that lack it, and them their outcomes.
  MissingRow list_missing(const std::vector<ReadRecord>& records, const MissingRow& stored,
                          const Owner& owner, const BlockedEdges& was_blocked,
                          const BlockedEdges& is_blocked) {
    MissingRow row;
    std::set<std::pair<std::string, std::string>> listed;
    const auto list = [&](MissingEnd end, std::string_view origin, std::uint64_t line) {
      listed.emplace(end.edge, end.vertex);
      end.origin = origin;
      end.line = line;
      row.ends.push_back(std::move(end));
    };
    for (const ReadRecord& record : records) {
      for_each_claim(record.claims, [&](const Claim& claim) {
        const auto [first, last] = is_blocked.equal_range(claim.element);
        for (auto entry = first; entry != last; ++entry) {
          intake_.mark(record.id, entry->second.outcome);
          list(entry->second, intake_.origin_of(record.id), record.line);
        }
        const auto earlier = was_blocked.find(claim.element);
        if (earlier != was_blocked.end() && earlier->second.outcome == Outcome::dangling) {
          intake_.mark(record.id, Outcome::applied);
        }
      });
    }
    // Edges whose records were not read keep the positions that they had.
    const auto read_now = listed;
    for (const MissingEnd& end : stored.ends) {
      const auto [first, last] = is_blocked.equal_range(end.edge);
      for (auto entry = first; entry != last && !read_now.contains({end.edge, end.vertex});
           ++entry) {
        if (entry->second.vertex == end.vertex) list(entry->second, end.origin, end.line);
      }
    }
    for (const auto& [edge, end] : is_blocked) {
      if (!listed.contains({edge, end.vertex})) list(end, owner.origin, owner.line);
    }
    return row;
  }

  Epoch& epoch_;
  const EpochPlan& plan_;
  Intake& intake_;
  Cursor owners_;
  Cursor missing_;
  std::optional<SortedReader> records_;
};

}  // namespace

void post_changed_owner(Epoch& epoch, std::string_view owner_id, std::string_view old_row,
                        std::string_view new_row) {
  std::string post(1, static_cast<char>(Post::changed));
  put_sized(post, old_row);
  epoch.waiting.add(owner_id, post.append(new_row));
}

void post_answer(Epoch& epoch, std::string_view owner_id, std::string_view vertex,
                 bool is_present) {
  std::string post(1, static_cast<char>(is_present ? Post::present : Post::absent));
  epoch.waiting.add(owner_id, post.append(vertex));
}

void ask_again_for_missing(Epoch& epoch, std::string_view owner_id, std::string_view missing_row) {
  for (const MissingVertex& missing : unpack<MissingRow>(missing_row).vertices) {
    epoch.deltas.add_wait(Delta::Kind::ask, missing.vertex, owner_id);
  }
}

void settle_waiting_edges(Epoch& epoch, const EpochPlan& plan, Intake& intake) {
  WaitingEdges(epoch, plan, intake).run();
}

}  // namespace reknit
