#include <algorithm>
#include <optional>
#include <set>

#include "ledger/epoch.h"

namespace reknit {
namespace {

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

  // Asked in order of owner.
  bool operator()(const StoredRejection& stored) {
    const ResourceId resource = resource_of(stored.owner);
    if (whole_resources_.contains(resource) || files_.contains({resource, stored.origin}))
      return true;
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
    if (!is_stored || stored.value() != found.value()) {
      epoch.writes.put(Table::reject, key, found.value());
    }
    if (is_stored) stored.next();
  }
  drop_overtaken_until(nullptr);
}

}  // namespace reknit
