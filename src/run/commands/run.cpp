#include "run/commands/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/archive.h"
#include "core/hash.h"
#include "core/lists.h"
#include "core/text.h"
#include "reknit/graph.h"
#include "run/cluster/comparison.h"
#include "run/cluster/shares.h"
#include "run/commands/clear.h"
#include "run/commands/extent.h"
#include "run/commands/guards.h"
#include "run/host_batcher.h"
#include "run/inputs.h"
#include "run/reader.h"
#include "run/recognition.h"
#include "run/table_facts.h"
#include "run/writer.h"

namespace reknit {
namespace {

using RecordVisitor = std::function<void(const RecordOutcome&)>;

// The one path of `load`, `sync`, `upsert` and `plan`.
class Run {
 public:
  Run(const ManifestDocument& manifest, const Options& options, const RunOptions& run,
      cluster::Cluster* cluster = nullptr)
      : manifest_(manifest),
        options_(options),
        run_(run),
        cluster_(cluster),
        journal_(options.observer, name_of(run.mode)) {}

  // With `planned` it only rehearses, and tells that of each record.
  Report execute(const RecordVisitor* planned) try {
    journal_.begin("open");
    Place place(manifest_, options_);
    const std::string state_dir = place.state_dir;
    resources_ = choose_resources(manifest_, run_);
    Writer& writer = writer_.emplace(manifest_, options_, std::move(place), journal_,
                                     run_.rebuild || run_.clear, planned != nullptr);
    writer.learn(facts_for_run(writer.manifest(), run_, resources_, writer.staging().scratch()));
    open(writer);
    writer.catch_up();
    if (run_.clear && planned == nullptr) clear_graph(writer);

    if (cluster_ != nullptr) {
      writer.staging().begin({});  // What a cluster has compared is never resumed.
      comparison_.emplace(*cluster_, writer, state_dir, run_, journal_);
    }
    const std::size_t earlier_warnings = journal_.report().warnings.size();
    while (!read_and_commit(writer, planned)) {
      open(writer);
      journal_.report().warnings.resize(earlier_warnings);
      journal_.report().resources.clear();
    }
    if (planned == nullptr) {
      for (const Input& input : inputs_) input.source->confirm();
    }
    if (comparison_) comparison_->update_copy();
    writer.staging().finish();
    return writer.finish();
  } catch (const Error& error) {
    if (writer_) writer_->note_failure(error);
    throw;
  }

 private:
  void open(Writer& writer) {
    inputs_.clear();
    inputs_ = open_inputs(writer.manifest(), run_, resources_, writer.staging().scratch(),
                          [&](const std::string& message) { journal_.warn(message); });
  }

  // Returns false, with nothing written, if a cluster left out owners that prove to matter.
  bool read_and_commit(Writer& writer, const RecordVisitor* planned) {
    Binding binding = writer.bind();
    if (!run_.full && !run_.rebuild) hand_back_positions(inputs_, binding, run_.mode);
    refuse_short_reads(inputs_, manifest_, run_);
    Intake intake(writer.staging().scratch(), planned != nullptr ? Intake::Keeps::lines
                                              : comparison_      ? Intake::Keeps::nothing
                                                                 : Intake::Keeps::files_to_save);
    journal_.begin("read");
    read_or_resume(writer, binding, intake);
    refuse_short_reads(inputs_, manifest_, run_);
    take_positions(inputs_, binding, run_.mode);

    journal_.begin("compare");
    EpochPlan plan = plan_for(binding, intake);
    if (comparison_) comparison_->add_unseen_owners(plan);
    Epoch epoch(writer.ledger().store(), binding.catalog, writer.staging().scratch(),
                writer.logs_changes());
    if (planned != nullptr) epoch.only_rehearse();
    epoch.work_out(plan, intake, writer.link());
    if (comparison_ && !comparison_->accept(epoch, intake)) return false;
    if (epoch.tally.scattered_owners > 0) {
      journal_.warn(fmt::format(
          "{} had messages in more than one partition, so the last by partition counts, which may "
          "not be the newest; key the messages by the `sync` key",
          counted(epoch.tally.scattered_owners, "owner")));
    }
    if (const auto refusal = find_refusal(epoch, binding.catalog, plan, run_, manifest_.name)) {
      const std::string message = refusal->reason + "; nothing was written";
      if (planned == nullptr && refusal->is_for_rejects)
        throw TooManyRejects(message, refusal->hint);
      if (planned == nullptr) throw Error(ErrorKind::guard, message, refusal->hint);
      journal_.warn(refusal->reason + ", so it would be refused");
    }
    if (plan.rebuilds && epoch.tally.total().records[Outcome::invalid] > 0) {
      journal_.warn(
          "a rebuild keeps nothing of the owners that have an invalid record; `--max-rejects 0` "
          "refuses such a run");
    }
    if (planned != nullptr) show_plan(epoch, intake, *planned);

    writer.commit(epoch);
    return true;
  }

  void show_plan(const Epoch& epoch, const Intake& intake, const RecordVisitor& visit) {
    auto& changes = journal_.report().plan.emplace();
    for (const auto& entry : *epoch.tally.by_type) changes.push_back(entry.second);
    if (!visit) return;
    for (const Intake::Block& block : intake.blocks()) {
      for (std::size_t index = 0; index < block.outcomes.size(); ++index) {
        visit({epoch.catalog[block.resource].name, position_of(block.origin, block.lines[index]),
               block.outcomes[index]});
      }
    }
  }

  // Empty if some source cannot tell whether it has changed.
  std::string stamp(const Binding& binding, const TargetLimits& limits) const {
    // Nor can anyone tell whether a host's function has.
    if (std::any_of(binding.pipelines.begin(), binding.pipelines.end(), calls_host)) return {};
    Packer packer;
    packer(hash_of_casting(binding, limits), run_.mode, run_.vertex_types);
    for (const Input& input : inputs_) {
      const std::string source_stamp = input.source->stamp();
      if (source_stamp.empty()) return {};
      packer(input.resource, source_stamp);
    }
    return packer.bytes;
  }

  void read_or_resume(Writer& writer, Binding& binding, Intake& intake) {
    std::vector<std::string> versions;
    const Staging::Leftovers leftovers =
        comparison_ ? Staging::Leftovers()
                    : writer.staging().begin(stamp(binding, writer.limits()));
    if (leftovers.work) {
      journal_.note("resuming with the records that a stopped run staged");
      std::vector<std::string> warnings;
      std::string catalog;
      std::string saved;
      Unpacker{*leftovers.work}(versions, warnings, catalog, saved);
      binding.catalog.add_edge_types(Catalog::unpack(catalog).schema);
      intake.restore(saved);
      for (const std::string& warning : warnings) journal_.warn(warning);
    } else {
      if (leftovers.were_discarded) {
        journal_.note(
            "discarded what a stopped run staged, since the manifest or the sources have changed");
      }
      if (comparison_) comparison_->take_over(inputs_, binding, intake);
      const auto check_names = [&](const Schema& schema) { writer.target().check_names(schema); };
      // An upsert's owners hold more than its records say.
      const bool patches = run_.mode == Mode::upsert;
      KnownTexts known_texts = patches || run_.full || run_.rebuild
                                   ? KnownTexts()
                                   : texts_worth_knowing(inputs_, binding, writer.ledger().store(),
                                                         options_.memory_limit_bytes);
      CastNotices notices =
          read_inputs(inputs_, binding,
                      {writer.threads(), writer.limits(), run_.mode == Mode::sync, check_names,
                       run_.vertex_types, patches ? nullptr : &known_texts},
                      intake, journal_);
      if (comparison_) comparison_->add_notices(notices);
      for (const std::string& warning : notices.warnings(binding.catalog.schema))
        journal_.warn(warning);
      journal_.report().work.records_recognised = intake.known_records();
      for (const Input& input : inputs_) versions.push_back(input.source->version());

      if (intake.is_worth_saving()) {
        writer.staging().save(
            pack(versions, journal_.report().warnings, binding.catalog.pack(), intake.save()));
      }
    }
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      const std::string& name = manifest_.resources[inputs_[index].resource].name;
      std::string& version = journal_.report().resources[name].source_version;
      version = version.empty() ? versions[index]
                                : to_hex(bytes_of(digest_of(version.append(versions[index]))));
    }
  }

  EpochPlan plan_for(Binding& binding, const Intake& intake) {
    EpochPlan plan = binding.plan;
    plan.patches = run_.mode == Mode::upsert;
    plan.rechecks = run_.recheck;
    const bool means_to_prune = run_.mode == Mode::load || run_.prune;
    for (const std::size_t index : resources_) {
      ResourcePlan& resource = plan.resources[index];
      resource.is_read_whole = means_to_prune && is_read_whole(index, binding.catalog[resource.id]);
      resource.prunes =
          resource.is_read_whole && has_every_key(binding.catalog, resource.id, intake);
      Following& following = binding.catalog[resource.id].following;
      if (resource.is_read_whole && following == Following::has_missed_events)
        following = Following::follows;
      // An invalid record cannot hold back what was adopted under no owner.
      if (resource.prunes &&
          (resource.ownership == Ownership::exclusive || !has_invalid(resource.id, intake))) {
        binding.catalog[resource.id].is_unread_since_adoption = false;
      }
    }
    const auto first = plan.resources.begin();
    const auto last = first + static_cast<std::ptrdiff_t>(manifest_.resources.size());
    plan.is_complete =
        std::all_of(first, last, [](const auto& resource) { return resource.prunes; });
    const bool is_all_read = std::none_of(first, last, [&](const ResourcePlan& resource) {
      return binding.catalog[resource.id].is_unread_since_adoption;
    });
    if (last != plan.resources.end()) {
      plan.collects_adopted = last->prunes = run_.rebuild || (means_to_prune && is_all_read);
      if (means_to_prune && !last->prunes) {
        journal_.note(
            "what was adopted stays until every resource has been read whole with no invalid "
            "record");
      }
    }
    return plan;
  }

  bool is_read_whole(std::size_t resource, const ResourceEntry& entry) {
    const std::string cause = shortfall_of(inputs_, resource);
    if (!cause.empty() && entry.owners > 0) {
      journal_.warn(
          fmt::format("kept the owners of '{}' that were not seen, since {}", entry.name, cause));
    }
    return cause.empty();
  }

  static bool has_invalid(ResourceId resource, const Intake& intake) {
    return std::any_of(intake.blocks().begin(), intake.blocks().end(), [&](const auto& block) {
      return block.resource == resource && is_among(Outcome::invalid, block.outcomes);
    });
  }

  // An owner that was not seen may be the very record whose key could not be read.
  bool has_every_key(const Catalog& catalog, ResourceId resource, const Intake& intake) {
    const auto block = std::find_if(
        intake.blocks().begin(), intake.blocks().end(),
        [&](const auto& entry) { return entry.resource == resource && entry.has_unreadable_key; });
    if (block == intake.blocks().end()) return true;
    const std::string cause =
        fmt::format("{} has an invalid record whose key cannot be read", block->origin);
    if (run_.prune) {
      throw Error(ErrorKind::guard,
                  fmt::format("cannot prune '{}', since {}; nothing was written",
                              catalog[resource].name, cause),
                  "sync without --prune, then `rejects` lists the record");
    }
    if (catalog[resource].owners > 0) {
      journal_.warn(fmt::format("kept the owners of '{}' that were not seen, since {}",
                                catalog[resource].name, cause));
    }
    return false;
  }

  const ManifestDocument& manifest_;
  const Options& options_;
  const RunOptions& run_;
  cluster::Cluster* cluster_;
  Journal journal_;
  std::vector<std::size_t> resources_;
  std::optional<Writer> writer_;  // It outlives the inputs, which use its scratch space.
  std::optional<cluster::Comparison> comparison_;
  std::vector<Input> inputs_;
};

}  // namespace

Report run_once(const ManifestDocument& manifest, const Options& options, const RunOptions& run) {
  return Run(manifest, options, run).execute(nullptr);
}

Report cluster::run_on(Cluster& cluster, const Manifest& manifest, const Options& options,
                       RunOptions run) {
  reserve_resources(run, manifest.document(), cluster);
  return Run(manifest.document(), options, run, &cluster).execute(nullptr);
}

Graph::Graph(Manifest manifest, Options options)
    : manifest_(std::move(manifest)), options_(std::move(options)) {}

Report Graph::run(const RunOptions& run) {
  return run_once(manifest_.document(), options_, run);
}

Report Graph::plan(const RunOptions& run, const RecordVisitor& record) const {
  return Run(manifest_.document(), options_, run).execute(&record);
}

}  // namespace reknit
