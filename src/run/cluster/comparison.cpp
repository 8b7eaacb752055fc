#include "run/cluster/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.h"
#include "ledger/waiting.h"

namespace reknit::cluster {

Comparison::Comparison(Cluster& cluster, Writer& writer, std::string state_dir,
                       const RunOptions& run, Journal& journal)
    : cluster_(cluster),
      writer_(writer),
      state_dir_(std::move(state_dir)),
      run_(run),
      journal_(journal),
      copy_(cluster, writer.ledger(), writer.staging().scratch()) {}

void Comparison::take_over(std::vector<Input>& inputs, Binding& binding, Intake& intake) {
  handover_.reset();
  Shares all = share_out(inputs, writer_.manifest(), run_, cluster_, journal_);
  if (all.shares.empty()) return;
  if (!std::exchange(is_copy_open_, true)) {
    journal_.begin("copy");
    if (!copy_.open(state_dir_)) {
      refresh_copy("there is none of the ledger as it is now");
    } else if (run_.full) {
      refresh_copy("the run is a full one");
    }
  }

  Brief brief{.limits = writer_.limits(),
              .is_sync = run_.mode == Mode::sync,
              .prunes = run_.mode == Mode::load || run_.prune,
              .readings = std::move(all.readings)};
  Cursor hidden = writer_.ledger().store().cursor(Table::hidden);
  for (hidden.seek({}); hidden.valid(); hidden.next())
    brief.hidden_vertices.emplace_back(hidden.key());
  do {
    brief.catalog = binding.catalog.pack();
    run_job(all, brief);
  } while (add_relations(binding, brief));

  std::set<std::string> told;
  for (const auto& entry : handover_->summaries()) {
    for (const std::string& warning : entry.second.warnings) {
      if (told.insert(warning).second) journal_.warn(warning);
    }
  }
  resource_ids_.clear();
  for (const ResourcePlan& resource : binding.plan.resources) resource_ids_.push_back(resource.id);
  std::erase_if(inputs,
                [&](const Input& input) { return handover_->read.contains(input.resource); });
  for (const auto& entry : handover_->read)
    inputs.push_back({entry.first, handover_->source_for(entry.first, binding, intake)});
  std::ranges::stable_sort(inputs, {}, &Input::resource);
}

void Comparison::refresh_copy(std::string_view reason) {
  journal_.begin("copy");
  if (writer_.ledger().catalog().epoch > 0)
    journal_.note(fmt::format("writing the cluster's copy of the ledger anew, since {}", reason));
  copy_.write_whole();
  is_copy_fresh_ = true;
}

void Comparison::run_job(const Shares& all, const Brief& brief) {
  while (true) {
    journal_.begin("cluster");
    handover_.reset();
    const std::unique_ptr<RowFeed> rows =
        cluster_.compare({brief.pack_for(writer_.manifest()), all.shares, copy_.layer_names()});
    check_files_unchanged(all, cluster_);
    journal_.begin("read");
    handover_.emplace(*rows, brief.readings, writer_.staging().scratch());
    if (handover_->checksum_of_copy() == copy_.checksum()) return handover_->check_complete();
    if (is_copy_fresh_ || is_repeated_) {
      throw Error(ErrorKind::source,
                  "the cluster did not read the copy of the ledger whole; nothing was written",
                  "give a copy_dir that all its machines see, and that no other graph uses");
    }
    refresh_copy("the cluster did not find it as it was written");
  }
}

// Executors cannot agree on ids, so they cast again once the catalog has given them.
bool Comparison::add_relations(Binding& binding, Brief& brief) const {
  Schema schema = binding.catalog.schema;
  Relations relations(schema, [&](const Schema& alone) { writer_.target().check_names(alone); });
  bool has_any = false;
  for (const auto& entry : handover_->summaries()) {
    for (const Summary::Relation& named : entry.second.relations) {
      const auto open = std::ranges::find_if(schema.edges, [&](const EdgeType& type) {
        return type.is_open && type.status == TypeStatus::current && type.source == named.source &&
               type.target == named.target;
      });
      const auto id = static_cast<EdgeTypeId>(open - schema.edges.begin());
      const std::string shown =
          schema.describe(schema.edges.at(index_of(id)).with_relation(named.name));
      if (std::ranges::count(brief.unfit_edges, shown) == 0 &&
          !relations.find_or_add(id, named.name, schema))
        brief.unfit_edges.push_back(shown);
      has_any = true;
    }
  }
  binding.catalog.add_edge_types(schema);
  if (has_any) journal_.note("records name new relations, so the cluster compares again");
  return has_any;
}

void Comparison::add_notices(CastNotices& notices) const {
  if (handover_) handover_->add_notices(notices);
}

void Comparison::add_unseen_owners(EpochPlan& plan) {
  if (!handover_) return;
  for (const auto& entry : handover_->read)
    plan.resources[entry.first].unseen = &handover_->unseen_owners();
}

bool Comparison::accept(Epoch& epoch, Intake& intake) {
  if (!handover_) return true;
  if (!is_repeated_ && ask_for_blocked_owners(epoch, intake)) return false;
  std::uint64_t all_read = 0;
  std::uint64_t all_passed = 0;
  for (const auto& [resource, read] : handover_->read) {
    const RecordCounts& passed = handover_->passed[resource];
    auto& counts = epoch.tally[resource_ids_[resource]].records.by_outcome;
    for (std::size_t outcome = 0; outcome < counts.size(); ++outcome)
      counts.at(outcome) += read.by_outcome.at(outcome) - passed.by_outcome.at(outcome);
    all_read += read.read();
    all_passed += passed.read();
  }
  journal_.note(fmt::format("the cluster read {} and passed on {}, with {} that it did not see",
                            counted(all_read, "record"), all_passed,
                            counted(handover_->unseen_count(), "owner")));
  copy_.note_changes(epoch);
  return true;
}

// Reading an unchanged owner moves no vertex, so asking for these blocks no others.
bool Comparison::ask_for_blocked_owners(Epoch& epoch, Intake& intake) {
  std::set<ResourceId> sifted;
  for (const auto& entry : handover_->read) sifted.insert(resource_ids_[entry.first]);
  Sorter blocked(writer_.staging().scratch());
  SortedReader records = intake.records();
  for (SortedReader rows = epoch.writes.read(Table::missing); rows.valid(); rows.next()) {
    if (rows.value().empty() || !has_missing_ends(rows.value()) ||
        !sifted.contains(resource_of(rows.key())) || skip_to_owner(records, rows.key()))
      continue;
    blocked.add(rows.key(), {});
    is_repeated_ = true;
  }
  if (!is_repeated_) return false;
  journal_.note("unchanged records lose an end of an edge, so the cluster compares again");
  journal_.begin("copy");
  copy_.insist_on(blocked);
  return true;
}

void Comparison::update_copy() {
  if (!handover_) return;
  journal_.begin("copy");
  try {
    copy_.update();
  } catch (const Error& error) {
    journal_.warn(
        fmt::format("the graph is written, but the next run must write the cluster's copy of the "
                    "ledger anew: {}",
                    error.what()));
  }
}

}  // namespace reknit::cluster
