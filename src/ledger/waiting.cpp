#include "ledger/waiting.h"

#include <optional>
#include <set>
#include <utility>

namespace reknit {
namespace {

enum class Post : std::uint8_t { changed, present, absent, matches };

// One owner with all that was posted for it.
struct Mail {
  std::string id;
  std::string packed_row;
  WaitingRow row;
  std::string old_owner;
  std::string new_owner;
  Knowledge before;
  Knowledge after;
};

class Mailbox {
 public:
  explicit Mailbox(Epoch& epoch)
      : posts_(epoch.waiting.read()),
        owners_(epoch.store.cursor(Table::owner)),
        rows_(epoch.store.cursor(Table::missing)) {}

  std::optional<Mail> next() {
    if (!posts_.valid()) return std::nullopt;
    Mail mail{.id = std::string(posts_.key())};
    if (rows_.find(mail.id)) mail.row = unpack<WaitingRow>(mail.packed_row.assign(rows_.value()));
    for (const auto& [vertex, has_arrived] : mail.row.missing)
      mail.before.missing[vertex] = has_arrived;
    for (const auto& [lookup, matches] : mail.row.answers) mail.before.matches[lookup] = matches;
    mail.after = mail.before;

    bool has_changed = false;
    for (; posts_.valid() && posts_.key() == mail.id; posts_.next()) {
      ByteReader in(posts_.value());
      const auto post = static_cast<Post>(in.byte());
      if (post == Post::changed) {
        has_changed = true;
        mail.old_owner = in.sized();
        mail.new_owner = in.rest();
      } else if (post == Post::matches) {
        auto answer = unpack<Answer>(in.rest());
        learn(mail.after, answer.lookup, !answer.matches.empty());
        mail.after.matches[answer.lookup] = std::move(answer.matches);
      } else {
        learn(mail.after, in.rest(), post == Post::present);
      }
    }
    if (!has_changed && !owners_.find(mail.id)) throw_damaged();
    if (!has_changed) mail.old_owner = mail.new_owner = owners_.value();
    return mail;
  }

 private:
  static void learn(Knowledge& knowledge, std::string_view vertex, bool is_present) {
    if (!is_present || knowledge.missing.contains(vertex))
      knowledge.missing[std::string(vertex)] = is_present;
  }

  SortedReader posts_;
  Cursor owners_;
  Cursor rows_;
};

struct Resolutions {
  Resolution before;
  Resolution after;
};

Resolutions diff_resolved(Epoch& epoch, const Mail& mail, Deltas::Part part) {
  Owner before = Owner::from(mail.old_owner);
  Owner after = Owner::from(mail.new_owner);
  Resolutions resolved{resolve(epoch.catalog.schema, before.claims, mail.before),
                       resolve(epoch.catalog.schema, after.claims, mail.after)};
  before.claims = resolved.before.claims;
  after.claims = resolved.after.claims;
  epoch.deltas.diff(mail.id, before, after, part);
  return resolved;
}

struct ReadRecord {
  RecordId id{};
  std::uint64_t line = 0;
  std::string claims;
};

class WaitingEdges {
 public:
  WaitingEdges(Epoch& epoch, const EpochPlan& plan, Intake& intake)
      : epoch_(epoch), plan_(plan), intake_(intake) {}

  void run() {
    if (plan_.retries) post_arrivals();
    Mailbox mailbox(epoch_);
    while (std::optional<Mail> mail = mailbox.next()) settle(*mail);
  }

 private:
  void post_arrivals() {
    Cursor rows = epoch_.store.cursor(Table::missing);
    for (rows.seek({}); rows.valid(); rows.next()) {
      for (const MissingVertex& missing : unpack<WaitingRow>(rows.value()).missing) {
        if (missing.has_arrived) post_presence(epoch_, rows.key(), missing.vertex, true);
      }
    }
  }

  void settle(Mail& mail) {
    const bool may_be_blocked = !mail.after.missing.empty() || !mail.after.matches.empty();
    const std::vector<ReadRecord> records =
        may_be_blocked ? records_of(mail) : std::vector<ReadRecord>();
    if (!records.empty() || plan_.retries) {
      std::erase_if(mail.after.missing, [](const auto& entry) { return entry.second; });
    }
    const Resolutions resolved = diff_resolved(epoch_, mail, Deltas::Part::edges);
    const Owner owner = Owner::from(mail.new_owner);

    WaitingRow row{.ends = list_ends(records, mail.row, owner, resolved)};
    std::set<std::string> lacked;
    for (const auto& entry : resolved.after.blocked) lacked.insert(entry.second.vertex);
    for_each_claim(owner.claims, [&](const Claim& claim) {
      // An owner is told of an absence only once, though its edges may need the vertex only later.
      const auto missing = mail.after.missing.find(claim.element);
      if (missing != mail.after.missing.end() && claim.has(claim::awaits) &&
          (!missing->second || lacked.contains(missing->first))) {
        row.missing.push_back({missing->first, missing->second});
        mail.after.missing.erase(missing);
      }
      const auto found = mail.after.matches.find(claim.element);
      if (found == mail.after.matches.end() || found->second.empty()) return;
      row.answers.push_back({found->first, std::exchange(found->second, {})});
    });
    const std::string packed =
        row.ends.empty() && row.missing.empty() && row.answers.empty() ? std::string() : pack(row);
    if (packed != mail.packed_row) epoch_.writes.put(Table::missing, mail.id, packed);
  }

  // The owner's records in this run. None if it was not read, or was held back.
  std::vector<ReadRecord> records_of(const Mail& mail) {
    const std::string_view id = mail.id;
    if (!records_) records_.emplace(intake_.records());
    const bool holds_an_id = epoch_.catalog[resource_of(id)].name == edge_id_resource_name;
    std::vector<ReadRecord> records;
    for (skip_to_owner(*records_, id); records_->has_prefix(id); records_->next()) {
      const StagedRecord record = StagedRecord::at(*records_);
      if (intake_.is_event(record.id) && !holds_an_id) {
        if (record.part == StagedRecord::Part::content) records.clear();
      } else if (record.part == StagedRecord::Part::fault) {
        return {};
      }
      const Outcome outcome = intake_.outcome_of(record.id);
      const bool is_turned_away =
          holds_an_id && (outcome <= Outcome::held || outcome == Outcome::ignored);
      if (record.part == StagedRecord::Part::content && !is_turned_away) {
        records.push_back({record.id, record.line, std::string(record.claims)});
      } else if (record.part == StagedRecord::Part::known && !is_turned_away) {
        records.push_back(
            {record.id, record.line, std::string(Owner::from(mail.old_owner).claims)});
      }
    }
    return records;
  }

  // Gives each missing end the positions of the records that lack it, and them their outcomes.
  std::vector<MissingEnd> list_ends(const std::vector<ReadRecord>& records,
                                    const WaitingRow& stored, const Owner& owner,
                                    const Resolutions& resolved) {
    const auto& blocked = resolved.after.blocked;
    std::vector<MissingEnd> ends;
    std::set<std::pair<std::string, std::string>> listed;
    const auto list = [&](MissingEnd end, ResourceId resource, std::string_view origin,
                          std::uint64_t line) {
      listed.emplace(end.claimed, end.vertex);
      end.resource = resource;
      end.origin = origin;
      end.line = line;
      ends.push_back(std::move(end));
    };
    for (const ReadRecord& record : records) {
      for_each_claim(record.claims, [&](const Claim& claim) {
        const auto [first, last] = blocked.equal_range(claim.element);
        for (auto entry = first; entry != last; ++entry) {
          intake_.mark(record.id, entry->second.outcome);
          list(entry->second, intake_.resource_of(record.id), intake_.origin_of(record.id),
               record.line);
        }
        const auto earlier = resolved.before.blocked.find(claim.element);
        if (earlier != resolved.before.blocked.end() &&
            earlier->second.outcome == Outcome::dangling) {
          intake_.mark(record.id, Outcome::applied);
        }
      });
    }
    // Edges whose records were not read keep the positions that they had.
    const auto read_now = listed;
    for (const MissingEnd& end : stored.ends) {
      if (read_now.contains({end.claimed, end.vertex})) continue;
      const auto [first, last] = blocked.equal_range(end.claimed);
      for (auto entry = first; entry != last; ++entry) {
        if (entry->second.vertex == end.vertex)
          list(entry->second, end.resource, end.origin, end.line);
      }
    }
    for (const auto& [claimed, end] : blocked) {
      if (!listed.contains({claimed, end.vertex}))
        list(end, owner.digest.resource, owner.origin, owner.line);
    }
    return ends;
  }

  Epoch& epoch_;
  const EpochPlan& plan_;
  Intake& intake_;
  std::optional<SortedReader> records_;
};

void post(Epoch& epoch, std::string_view owner_id, Post kind, std::string_view content) {
  epoch.waiting.add(owner_id, std::string(1, static_cast<char>(kind)).append(content));
}

}  // namespace

void post_changed_owner(Epoch& epoch, std::string_view owner_id, std::string_view old_row,
                        std::string_view new_row) {
  std::string rows;
  put_sized(rows, old_row);
  post(epoch, owner_id, Post::changed, rows.append(new_row));
}

void post_presence(Epoch& epoch, std::string_view owner_id, std::string_view vertex,
                   bool is_present) {
  post(epoch, owner_id, is_present ? Post::present : Post::absent, vertex);
}

void post_matches(Epoch& epoch, std::string_view owner_id, const Answer& answer) {
  post(epoch, owner_id, Post::matches, pack(answer));
}

Delta::Kind store_wait(Epoch& epoch, const SortedReader& deltas) {
  const Delta::Kind kind = Delta::at(deltas).kind;
  if (kind == Delta::Kind::drop_wait) epoch.writes.erase(Table::awaited, deltas.key());
  if (kind == Delta::Kind::add_wait) epoch.writes.put(Table::awaited, deltas.key(), marker);
  return kind;
}

void attach_found_values(Epoch& epoch) {
  Mailbox mailbox(epoch);
  while (const std::optional<Mail> mail = mailbox.next()) {
    bool attaches = false;
    for (const std::string* row : {&mail->old_owner, &mail->new_owner}) {
      for_each_claim(Owner::from(*row).claims, [&](const Claim& claim) {
        attaches = attaches || claim.has(claim::attached);
      });
    }
    if (attaches) diff_resolved(epoch, *mail, Deltas::Part::vertices);
  }
}

void settle_waiting_edges(Epoch& epoch, const EpochPlan& plan, Intake& intake) {
  WaitingEdges(epoch, plan, intake).run();
  epoch.waiting.clear();
}

}  // namespace reknit
