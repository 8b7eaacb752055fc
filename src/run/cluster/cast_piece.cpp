#include <algorithm>
#include <fstream>
#include <utility>

#include "run/cluster/brief.h"
#include "run/cluster/executor.h"
#include "run/cluster/wire.h"
#include "run/reader.h"
#include "source/file/file_source.h"
#include "source/given/given_source.h"
#include "source/table/table_source.h"

namespace reknit::cluster {
namespace {

constexpr std::size_t piece_memory_bytes = std::size_t{256} << 20;

class OneBlockSource final : public Source {
 public:
  explicit OneBlockSource(std::unique_ptr<Block> block) : block_(std::move(block)) {}

  std::unique_ptr<Block> next_block() override { return std::move(block_); }
  std::uint64_t size_bytes() const override { return 0; }
  std::string stamp() const override { return {}; }
  std::string version() const override { return {}; }

 private:
  std::unique_ptr<Block> block_;
};

// A local run tells compression by the first bytes. Cut into lines, such a file is ruined.
void check_is_plain(const std::string& path) {
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("\x1f\x8b") || start == "\x28\xb5\x2f\xfd") {
    throw Error(ErrorKind::source,
                path + ": it is compressed, which a cluster can tell only by its name",
                "add .gz or .zst to its name");
  }
}

// Reads the piece into an intake, as any run reads its inputs, and gives what that then holds.
class PieceRows final : public RowFeed {
 public:
  PieceRows(const Assignment& assignment, const Piece& piece, const std::string& folder,
            Closing& closing)
      : reading_(assignment.brief.readings.at(piece.share)),
        closing_(closing),
        scratch_(folder, piece_memory_bytes),
        intake_(scratch_, Intake::Keeps::nothing) {
    scratch_.launch = std::launch::deferred;
    put_fixed(id_, piece.share, 4);
    put_fixed(id_, piece.start, 8);
    put_fixed(id_, piece.number, 4);
    summary_.is_trial = piece.is_trial;
    summary_.lines = reading_.key_cell ? 0 : piece.lines;
    const auto* path = std::get_if<std::string>(&piece.content);
    if (path != nullptr && reading_.way != Share::Way::table) local_path_ = *path;
    try {
      read(assignment, piece);
      records_.emplace(intake_.records());
      rejections_.emplace(intake_.rejections());
    } catch (const Error& error) {
      if (piece.is_trial) throw Error(error.kind(), with_origin(error.what()));
      summary_.failure = error.kind();
      summary_.failure_message = with_origin(error.what());
    }
  }

  std::optional<RowBatch> next() override {
    if (is_done_) return std::nullopt;
    RowBatch batch;
    for (; records_ && records_->valid() && !batch.is_full(); records_->next()) {
      const StagedRecord record = StagedRecord::at(*records_);
      put_staged(body_, intake_.outcome_of(record.id), record);
      add(batch, record.owner, record.id);
    }
    for (; rejections_ && rejections_->valid() && !batch.is_full(); rejections_->next()) {
      const std::string_view key = rejections_->key();
      auto stored = unpack<StoredRejection>(rejections_->value());
      stored.origin.clear();
      body_ = body_of(Kind::rejection, Outcome::invalid, stored);
      add(batch, {},
          RecordId{ByteReader(key.substr(key.size() - record_id_size)).fixed(record_id_size)});
    }
    is_done_ = !batch.is_full();
    if (is_done_) {
      batch.add({std::string(ownerless_prefix) + id_, id_, body_of(Kind::summary, summary_)});
      closing_.add(batch[batch.size() - 1]);
    }
    return batch;
  }

 private:
  void add(RowBatch& batch, std::string_view owner, RecordId record) {
    put_fixed(place_.assign(id_), index_of(record), record_id_size);
    const std::string spread = owner.empty() ? std::string(ownerless_prefix) + place_ : "";
    const Row row{owner.empty() ? spread : owner, place_, body_};
    summary_.checksum += checksum_of(row);
    batch.add(row);
  }

  std::string with_origin(std::string message) const {
    if (!local_path_.empty() && message.starts_with(local_path_))
      message.replace(0, local_path_.size(), reading_.origin);
    return message;
  }

  Input open(const Assignment& assignment, const Piece& piece) {
    const ManifestDocument& manifest = assignment.manifest;
    if (reading_.way == Share::Way::table) {
      auto rows = std::make_unique<tables::CopyRows>();
      rows->bytes = std::get<std::string>(piece.content);
      rows->count = piece.lines;
      auto plan = std::make_shared<const tables::ReadPlan>(
          tables::ReadPlan{tables::Sql(tables::SqlDialect::postgres), reading_.columns,
                           reading_.origin, reading_.key_cell});
      return {reading_.resource,
              std::make_unique<OneBlockSource>(tables::block_of_rows(plan, std::move(rows))),
              &manifest.connectors.at(reading_.connector)};
    }
    const MappedFields mapped = assignment.binding.pipelines[reading_.resource].mapped_fields(
        assignment.binding.catalog.schema, false);
    FileOptions options =
        reading_.way == Share::Way::frame
            ? FileOptions{.null_values = reading_.null_values, .decimal = reading_.decimal}
            : std::get<FileConnector>(manifest.connectors.at(reading_.connector).spec).options;
    const Warn warn = [this](const std::string& message) {
      summary_.warnings.push_back(with_origin(message));
    };
    if (const auto* table = std::get_if<std::shared_ptr<ArrowTable>>(&piece.content)) {
      // Only the trial sees the columns that are not mapped, and so can tell a misspelled one.
      return {reading_.resource,
              open_given(*table, reading_.origin, options, mapped, piece.is_trial ? warn : Warn())};
    }
    if (piece.lines > 0) check_is_plain(local_path_);
    if (reading_.way == Share::Way::lines) options.format = FileFormat::json_lines;
    return {reading_.resource, open_files({local_path_}, options, mapped, warn)};
  }

  void read(const Assignment& assignment, const Piece& piece) {
    const Brief& brief = assignment.brief;
    const auto check_names = [&](const Schema& alone) {
      if (std::ranges::count(brief.unfit_edges, alone.describe(alone.edges.front())) > 0)
        throw Error(ErrorKind::manifest, "the target cannot hold this relation");
    };
    std::vector<Input> inputs;
    inputs.push_back(open(assignment, piece));
    Binding binding = assignment.binding;
    Journal journal(nullptr);
    const CastNotices notices = read_inputs(
        inputs, binding, {1, brief.limits, brief.is_sync, check_names}, intake_, journal);

    for (const Intake::Block& block : intake_.blocks()) {
      for (const Outcome outcome : block.outcomes) ++summary_.records[outcome];
      summary_.has_unreadable_key = summary_.has_unreadable_key || block.has_unreadable_key;
    }
    summary_.untyped_keys = notices.untyped_keys;
    for (const auto& [key, count] : notices.skipped_scalars)
      summary_.skipped_scalars.push_back({key, count});
    for (const auto& [message, incident] : notices.incidents)
      summary_.incidents.push_back({message, incident.count, incident.line});
    const std::vector<EdgeType>& edges = binding.catalog.schema.edges;
    for (std::size_t at = assignment.binding.catalog.schema.edges.size(); at < edges.size(); ++at)
      summary_.relations.push_back({edges[at].source, edges[at].target, edges[at].name});
  }

  const Reading reading_;
  Closing& closing_;
  std::string id_;
  std::string local_path_;
  Scratch scratch_;
  Intake intake_;
  Summary summary_;
  std::optional<SortedReader> records_;
  std::optional<SortedReader> rejections_;
  bool is_done_ = false;
  std::string place_;
  std::string body_;
};

}  // namespace

void Closing::add(const Row& summary) {
  ++pieces;
  checksum += checksum_of(summary);
}

RowBatch Closing::row() const {
  const std::string body = body_of(Kind::closing, *this);
  RowBatch batch;
  batch.add({std::string(ownerless_prefix) + body, {}, body});
  return batch;
}

std::unique_ptr<RowFeed> cast_piece(const Assignment& assignment, const Piece& piece,
                                    const std::string& folder, Closing& closing) {
  return std::make_unique<PieceRows>(assignment, piece, folder, closing);
}

}  // namespace reknit::cluster
