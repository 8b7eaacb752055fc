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
    if (stored.owner.size() == resource_id_size) return false;
    if (!records_) records_.emplace(intake_.records());
    return skip_to_owner(*records_, stored.owner);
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
    for (; stored.valid() && (limit == nullptr || stored.key() < *limit); stored.next()) {
      if (is_overtaken(unpack<StoredRejection>(stored.value()))) {
        epoch.writes.erase(Table::reject, stored.key());
      }
    }
  };

  std::string position;
  std::uint64_t earlier_on_line = 0;
  for (SortedReader found = intake.rejections(); found.valid(); found.next()) {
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
