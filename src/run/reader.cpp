#include "run/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

#include "cast/caster.h"
#include "cast/kept_fields.h"
#include "core/parallel.h"
#include "ledger/intake_writer.h"
#include "reknit/error.h"
#include "run/host_batcher.h"
#include "run/recognition.h"
#include "run/type_filter.h"

namespace reknit {
namespace {

struct Job {
  std::unique_ptr<Block> block;
  std::size_t resource = 0;
  bool is_table = false;
  Intake::Block* staged = nullptr;
};

// Hands out blocks in source order, to one thread at a time.
class Dispatcher {
 public:
  Dispatcher(std::vector<Input>& inputs, const Binding& binding, Intake& intake, Journal& journal)
      : inputs_(inputs), binding_(binding), intake_(intake), journal_(journal) {
    for (const Input& input : inputs) total_bytes_ += input.source->size_bytes();
    const auto is_unsized = [](const Input& input) {
      return input.source->size_bytes() == 0 && input.source->stamp().empty();
    };
    if (std::any_of(inputs.begin(), inputs.end(), is_unsized)) total_bytes_ = 0;
  }

  std::optional<Job> next() {
    const std::lock_guard lock(mutex_);
    // Stopped until this call succeeds, so that no other thread reads on from a failed source.
    const std::size_t first = std::exchange(current_, inputs_.size());
    for (std::size_t index = first; index < inputs_.size(); ++index) {
      Job job{inputs_[index].source->next_block(), inputs_[index].resource};
      if (!job.block) continue;
      job.is_table = is_table(inputs_[index]);
      const ResourcePlan& resource = binding_.plan.resources[job.resource];
      job.staged = &intake_.add_block(resource.id, resource.ownership, job.block->origin);
      job.staged->log = job.block->log;
      journal_.progress(read_bytes_ += job.block->source_bytes, total_bytes_,
                        Observer::Unit::bytes);
      current_ = index;
      return job;
    }
    return std::nullopt;
  }

  void poll() const { journal_.poll(); }

  void stop() {
    const std::lock_guard lock(mutex_);
    current_ = inputs_.size();
  }

  void take_notices(const CastNotices& more) {
    const std::lock_guard lock(mutex_);
    notices_.merge(more);
  }
  const CastNotices& notices() const { return notices_; }

 private:
  std::vector<Input>& inputs_;
  const Binding& binding_;
  Intake& intake_;
  Journal& journal_;
  std::mutex mutex_;
  std::size_t current_ = 0;
  std::uint64_t read_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
  CastNotices notices_;
};

class Worker final : public RecordSink {
 public:
  Worker(const Binding& binding, const ReadOptions& options, Relations& relations, Intake& intake)
      : binding_(binding),
        options_(options),
        relations_(relations),
        catalog_(binding.catalog),
        writer_(intake, catalog_),
        casting_(hash_of_casting(binding, options.limits)) {}

  void work(Dispatcher& dispatcher) {
    while (std::optional<Job> job = dispatcher.next()) {
      if (!caster_ || job->resource != job_.resource || job->is_table != job_.is_table) {
        if (caster_) dispatcher.take_notices(caster_->notices());
        caster_.emplace(binding_.pipelines[job->resource], catalog_.schema, relations_,
                        options_.limits);
        kept_fields_.emplace(binding_.pipelines[job->resource], catalog_.schema, job->is_table);
        batcher_.reset();
        if (const Pipeline& pipeline = binding_.pipelines[job->resource]; calls_host(pipeline))
          batcher_.emplace(pipeline, catalog_.schema, relations_, *caster_, *this,
                           [&dispatcher] { dispatcher.poll(); });
      }
      job_ = std::move(*job);
      seed_ = hash_of(pack(job_.resource, job_.is_table, job_.block->reading), casting_);
      text_.reset();
      caster_->begin_block(job_.staged->number, job_.staged->origin);
      batcher_ ? batcher_->parse(*job_.block) : job_.block->parse(*this);
    }
    if (caster_) dispatcher.take_notices(caster_->notices());
    writer_.flush();
  }

  void foresee(std::span<const std::string_view> texts) override {
    foreseen_.clear();
    if (!knows_texts()) return;
    for (const std::string_view text : std::views::reverse(texts))
      foreseen_.push_back(digest_of_text(text));
    options_.known_texts->prefetch(foreseen_);
  }

  bool recognises(std::string_view text, std::uint64_t line) override {
    if (!knows_texts()) return false;
    if (foreseen_.empty()) foreseen_.push_back(digest_of_text(text));
    const TextDigest& known = text_.emplace(foreseen_.back());
    foreseen_.pop_back();
    // One record is cast all the same, in case those that showed the kinds of key have gone.
    if (job_.staged->outcomes.empty()) return false;
    if (!writer_.add_if_known(*job_.staged, line, known, *options_.known_texts)) return false;
    text_.reset();
    return true;
  }

  void accept(const Record& record) override {
    const CastRecord& cast = caster_->cast(record);
    if (options_.is_sync && caster_->unowned_type_written()) refuse_unowned(record.line);
    const std::optional<TextDigest> text = std::exchange(text_, std::nullopt);
    IntakeWriter::Extras extras{.kept_fields = kept_fields_->of(record, cast)};
    // What a run would have to say of a record, it must cast the record to learn.
    if (text && !caster_->has_noticed_last() && !caster_->unowned_type_written())
      extras.text = {text->data(), text->size()};
    const auto add = [&](const CastRecord& chosen) {
      writer_.add(*job_.staged, record.line, chosen, extras);
    };
    if (options_.vertex_types.empty()) return add(cast);
    add(with_only_types(cast, options_.vertex_types, catalog_.schema));
  }

  void reject(std::uint64_t line, const Rejection& rejection) override {
    text_.reset();
    CastRecord unread{.rejection = rejection, .has_unreadable_key = true};
    // Any part of what could not be parsed may be a sensitive field's.
    if (!binding_.pipelines[job_.resource].sensitive_fields.empty())
      unread.rejection->value.clear();
    writer_.add(*job_.staged, line, unread, {});
  }

  void ignore(std::uint64_t line) override { writer_.ignore(*job_.staged, line); }

 private:
  bool knows_texts() const {
    return options_.known_texts != nullptr && job_.staged->ownership != Ownership::element;
  }

  TextDigest digest_of_text(std::string_view text) const {
    // A long text hashes faster with no seed.
    const Digest digest = digest_of(bytes_of(digest_of(text)), seed_);
    TextDigest known;
    std::copy_n(digest.begin(), known.size(), known.begin());
    return known;
  }

  [[noreturn]] void refuse_unowned(std::uint64_t line) const {
    throw Error(
        ErrorKind::manifest,
        fmt::format("{}:{}: a sync of '{}' would set properties of {}, which no resource owns",
                    job_.staged->origin, line, binding_.catalog[job_.staged->resource].name,
                    binding_.catalog.schema[*caster_->unowned_type_written()].manifest_name()),
        "give the resource `sync: {key: [...]}`, which owns all that its records say; or run "
        "`load`");
  }

  const Binding& binding_;
  const ReadOptions& options_;
  Relations& relations_;
  Catalog catalog_;  // This thread's own, since records may add edge types.
  IntakeWriter writer_;
  std::optional<Caster> caster_;
  std::optional<KeptFields> kept_fields_;
  std::optional<HostBatcher> batcher_;
  Job job_;
  std::uint64_t casting_;
  std::uint64_t seed_ = 0;
  std::optional<TextDigest> text_;    // Of the record that is being parsed.
  std::vector<TextDigest> foreseen_;  // Of those after it, with the next one last.
};

}  // namespace

CastNotices read_inputs(std::vector<Input>& inputs, Binding& binding, const ReadOptions& options,
                        Intake& intake, Journal& journal) {
  Dispatcher dispatcher(inputs, binding, intake, journal);
  Relations relations(binding.catalog.schema, options.check_names);
  run_tasks(options.threads, options.threads, [&](std::size_t) {
    try {
      Worker(binding, options, relations, intake).work(dispatcher);
    } catch (...) {
      dispatcher.stop();
      throw;
    }
  });
  binding.catalog.add_edge_types(relations.schema());
  if (options.known_texts != nullptr) intake.take_recognised(std::move(*options.known_texts));
  intake.close(binding.catalog);
  return dispatcher.notices();
}

}  // namespace reknit
