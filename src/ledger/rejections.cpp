#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "ledger/epoch.h"

namespace reknit {
namespace {

// Of each resource's rejections that hold no owner back, and that a run does not read again.
constexpr std::uint64_t remembered_loose_rejections = 10'000;

// Decides which of the stored rejections this run has overtaken.
class Overtaken {
 public:
  Overtaken(const Catalog& catalog, const EpochPlan& plan, Intake& intake) : intake_(intake) {
    for (const ResourcePlan& resource : plan.resources) {
      if (resource.is_read_whole) whole_resources_.insert(resource.id);
    }
    for (std::size_t index = 0; index < catalog.resources.size(); ++index) {
      if (catalog.resources[index].is_replaced)
        whole_resources_.insert(static_cast<ResourceId>(index));
    }
    for (const Intake::Block& block : intake.blocks()) {
      if (!block.log.continues) files_.emplace(block.resource, block.origin);
    }
  }

  bool is_read_again(const StoredRejection& stored) const {
    const ResourceId resource = resource_of(stored.owner);
    return whole_resources_.contains(resource) || files_.contains({resource, stored.origin});
  }

  // Asked in order of owner.
  bool operator()(const StoredRejection& stored) {
    if (is_read_again(stored)) return true;
    if (!records_) records_.emplace(intake_.records());
    return skip_to_owner(*records_, stored.owner) && stored.owner.size() > resource_id_size;
  }

  // No rejection after the last one asked about, and before this key, is overtaken. So a few
  // events do not pay for all rejections.
  std::string_view next_candidate() const {
    if (!whole_resources_.empty() || !files_.empty() || !records_) return {};
    return records_->valid() ? StagedRecord::at(*records_).owner : "\xff\xff";
  }

 private:
  Intake& intake_;
  std::set<ResourceId> whole_resources_;
  std::set<std::pair<ResourceId, std::string>> files_;
  std::optional<SortedReader> records_;
};

// No later record overtakes a rejection that has no owner, so a stream's would pile up for ever.
void drop_oldest_loose(Epoch& epoch, ResourceId resource, const Overtaken& overtaken) {
  const auto for_each_loose = [&](const auto& visit) {
    const std::string prefix = make_owner_id(resource) + '\0';
    Cursor rows = epoch.store.cursor(Table::reject);
    for (rows.seek(prefix); rows.has_prefix(prefix); rows.next()) {
      const auto stored = unpack<StoredRejection>(rows.value());
      if (stored.owner.size() == resource_id_size && !overtaken.is_read_again(stored))
        visit(rows.key(), epoch_of_rejection(rows.value()));
    }
  };
  std::map<std::uint64_t, std::uint64_t, std::greater<>> surplus;  // By epoch, the newest first.
  for_each_loose([&](std::string_view, std::uint64_t since) { ++surplus[since]; });
  std::uint64_t room = remembered_loose_rejections;
  for (auto& [since, count] : surplus) {
    const std::uint64_t kept = std::min(room, count);
    room -= kept;
    count -= kept;
  }
  if (room > 0) return;
  for_each_loose([&](std::string_view key, std::uint64_t since) {
    if (surplus[since] == 0) return;
    --surplus[since];
    epoch.writes.erase(Table::reject, key);
  });
}

}  // namespace

void keep_rejections(Epoch& epoch, const EpochPlan& plan, Intake& intake) {
  Overtaken is_overtaken(epoch.catalog, plan, intake);
  Cursor stored = epoch.store.cursor(Table::reject);
  stored.seek({});
  const auto drop_overtaken_until = [&](const std::string* limit) {
    while (stored.valid() && (limit == nullptr || stored.key() < *limit)) {
      if (is_overtaken(unpack<StoredRejection>(stored.value()))) {
        epoch.writes.erase(Table::reject, stored.key());
      }
      stored.next();
      const std::string_view candidate = is_overtaken.next_candidate();
      stored.seek(limit == nullptr ? candidate : std::min<std::string_view>(candidate, *limit));
    }
  };

  std::set<ResourceId> trimmed;
  std::string position;
  std::uint64_t earlier_on_line = 0;
  for (SortedReader found = intake.rejections(); found.valid(); found.next()) {
    const std::string_view id = found.key().substr(found.key().size() - record_id_size);
    if (epoch.overtaken_faults.contains(RecordId{ByteReader(id).fixed(record_id_size)})) continue;
    // A record's id differs from run to run, and its number on its line does not.
    std::string key(found.key().substr(0, found.key().size() - record_id_size));
    earlier_on_line = key == position ? earlier_on_line + 1 : 0;
    position = key;
    put_fixed(key, earlier_on_line, 8);

    drop_overtaken_until(&key);
    const bool is_stored = stored.valid() && stored.key() == key;
    if (!is_stored || !stored.value().starts_with(found.value())) {
      std::string row(found.value());
      put_varint(row, epoch.catalog.epoch);
      // Before the first of its kind is written, so that it is not among those that go.
      if (key[resource_id_size] == '\0' && trimmed.insert(resource_of(key)).second)
        drop_oldest_loose(epoch, resource_of(key), is_overtaken);
      epoch.writes.put(Table::reject, key, row);
    }
    if (is_stored) stored.next();
  }
  drop_overtaken_until(nullptr);
}

}  // namespace reknit
