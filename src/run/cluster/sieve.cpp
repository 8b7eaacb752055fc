#include <algorithm>
#include <set>
#include <utility>

#include "ledger/owner_group.h"
#include "run/cluster/brief.h"
#include "run/cluster/executor.h"
#include "run/cluster/wire.h"

namespace reknit::cluster {
namespace {

// It only ever leaves out an owner. All that becomes of the others is the owner merge's to decide.
class OwnerSieve final : public Sieve {
 public:
  explicit OwnerSieve(std::shared_ptr<const Assignment> assignment)
      : assignment_(std::move(assignment)), binding_(assignment_->binding) {
    for (const Reading& reading : assignment_->brief.readings)
      resources_.insert(binding_.plan.resources[reading.resource].id);
  }

  RowBatch sift(const RowBatch& rows) override {
    for (std::size_t index = 0; index < rows.size(); ++index) take(rows[index]);
    return std::exchange(out_, {});
  }

  RowBatch finish() override {
    settle();
    out_.add({ownerless_prefix, {}, body_of(Kind::sums, sums_)});
    return std::exchange(out_, {});
  }

 private:
  void take(const Row& row) {
    if (std::pair<std::string_view, std::string_view>(key_, place_) > std::pair(row.key, row.place))
      throw Error(ErrorKind::internal, "the cluster gave rows out of order");
    if (row.key != key_) settle();
    key_.assign(row.key);
    place_.assign(row.place);

    const Kind kind = kind_of(row);
    if (kind == Kind::summary || kind == Kind::closing) return pass(row);
    (kind == Kind::mark ? sums_.copy : sums_.cast) += checksum_of(row);
    if (kind == Kind::mark) {
      mark_.assign(row.body.substr(1));
    } else if (kind == Kind::staged) {
      records_.add(row);
    } else {
      pass(row);
    }
  }

  void settle() {
    if (records_.size() == 0) {
      if (mark_ != gone_mark && assignment_->brief.prunes && resources_.contains(resource_of(key_)))
        pass({key_, {}, body_of(Kind::unseen)});
    } else if (is_needed()) {
      for (std::size_t index = 0; index < records_.size(); ++index) pass(records_[index]);
    }
    mark_.clear();
    for (RowBatch::Column& column : records_.columns) {
      column.offsets.resize(1);
      column.bytes.clear();
    }
  }

  bool is_needed() {
    // The id of an edge has no plan, and hears from its records in every run.
    const ResourcePlan* resource = binding_.plan.find(resource_of(key_));
    if (resource == nullptr || mark_ == gone_mark || mark_ == always_needed_mark) return true;
    for (std::size_t index = 0; index < records_.size(); ++index) {
      if (staged_in(records_[index]).part != StagedRecord::Part::content) return true;
    }
    group_.records.clear();
    group_.order.clear();
    for (std::size_t index = 0; index < records_.size(); ++index)
      add_content(group_, claims_, staged_in(records_[index]));
    if (records_.size() > 1) claims_.pack(group_.claims);
    OwnerDigest digest = blank_digest(*resource, group_);
    fill_digest(digest, binding_.catalog.schema, *resource, group_);
    return mark_ != mark_of(digest, staged_in(records_[records_.size() - 1]).kept_fields) ||
           names_hidden_vertex();
  }

  bool names_hidden_vertex() const {
    const std::vector<std::string>& hidden = assignment_->brief.hidden_vertices;
    for (ByteReader in(group_.claims); !hidden.empty() && !in.done();) {
      if (std::binary_search(hidden.begin(), hidden.end(), take_claim(in).element)) return true;
    }
    return false;
  }

  void pass(const Row& row) {
    sums_.passed += checksum_of(row);
    out_.add(row);
  }

  std::shared_ptr<const Assignment> assignment_;
  const Binding& binding_;
  std::set<ResourceId> resources_;  // Those that the cluster reads.
  Sums sums_;
  RowBatch out_;

  // Of the key in hand.
  std::string key_;
  std::string place_;
  std::string mark_;  // From the last layer that has one.
  RowBatch records_;
  OwnerGroup group_;
  ClaimSet claims_;
};

}  // namespace

std::unique_ptr<Sieve> make_sieve(std::shared_ptr<const Assignment> assignment) {
  return std::make_unique<OwnerSieve>(std::move(assignment));
}

}  // namespace reknit::cluster
