#include "run/cluster/ledger_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "ledger/waiting.h"
#include "run/cluster/wire.h"
#include "run/recognition.h"

namespace reknit::cluster {

void fields(auto& archive, CopyLayer& layer) {
  archive(layer.name, layer.rows, layer.checksum);
}

namespace {

constexpr std::size_t most_layers = 100;

std::string sealed(const std::string& note) {
  return std::string(bytes_of(digest_of(note, hash_of(source_code_digest())))) + note;
}

}  // namespace

// The rows of one layer.
class LedgerCopy::Marks final : public RowFeed {
 public:
  // With no `owners`, it has all that the ledger does.
  Marks(const Ledger& ledger, Sorter* owners, bool insists = false)
      : digests_(ledger.store().cursor(Table::digest)),
        kept_(ledger.store().cursor(Table::kept)),
        missing_(ledger.store().cursor(Table::missing)),
        rejects_(ledger.store().cursor(Table::reject)),
        edge_ids_(ledger.catalog().find_resource(edge_id_resource_name)),
        insists_(insists) {
    if (owners != nullptr) owners_.emplace(owners->read());
  }

  std::optional<RowBatch> next() override {
    RowBatch batch;
    // No layer is empty, so that a job which finds nothing at all does not pass for complete.
    if (layer.rows == 0) add(batch, ownerless_prefix, gone_mark);
    while (!batch.is_full() && advance()) {
      if (resource_of(owner_) != edge_ids_)
        add(batch, owner_, insists_ ? std::string(always_needed_mark) : stored_mark());
    }
    return batch.size() > 0 ? std::optional(std::move(batch)) : std::nullopt;
  }

  CopyLayer layer;
  std::string place;

 private:
  bool advance() {
    if (owners_) {
      while (owners_->valid() && owners_->key() <= owner_) owners_->next();
      if (owners_->valid()) owner_.assign(owners_->key());
      return owners_->valid();
    }
    // An owner whose only record is invalid has kept fields and no digest.
    for (Cursor* rows : {&digests_, &kept_}) {
      if (rows->find(owner_)) rows->next();
    }
    if (!digests_.valid() && !kept_.valid()) return false;
    const bool is_digest = digests_.valid() && (!kept_.valid() || digests_.key() < kept_.key());
    owner_.assign(is_digest ? digests_.key() : kept_.key());
    return true;
  }

  std::string stored_mark() {
    const std::string_view kept_fields = kept_.find(owner_) ? kept_.value() : "";
    if (!digests_.find(owner_))
      return std::string(kept_fields.empty() ? gone_mark : always_needed_mark);
    // Reading it unchanged still clears its rejects, and counts and retries what it lacks.
    rejects_.seek(owner_);
    if (rejects_.has_prefix(owner_) ||
        (missing_.find(owner_) && has_missing_ends(missing_.value())))
      return std::string(always_needed_mark);
    ByteReader in(digests_.value());
    return mark_of(OwnerDigest::take(in), kept_fields);
  }

  void add(RowBatch& batch, std::string_view key, std::string_view mark) {
    const std::string body = body_of(Kind::mark).append(mark);
    batch.add({key, place, body});
    layer.checksum += checksum_of({key, place, body});
    ++layer.rows;
  }

  Cursor digests_;
  Cursor kept_;
  Cursor missing_;
  Cursor rejects_;
  std::optional<ResourceId> edge_ids_;
  bool insists_;
  std::optional<SortedReader> owners_;
  std::string owner_;
};

std::string LedgerCopy::stamp() const {
  return pack(ledger_.catalog().ledger_id, ledger_.catalog().epoch,
              ledger_.store().get(Table::meta, Ledger::stamp_key));
}

bool LedgerCopy::open(const std::string& state_dir) {
  const std::string found = cluster_.open_copy(state_dir, scratch_.fresh_path());
  const std::string note = found.substr(std::min(found.size(), sizeof(Digest)));
  if (found != sealed(note)) return false;
  Unpacker{note}(kept_stamp_, layers_);
  kept_layers_ = layers_.size();
  return kept_stamp_ == stamp();
}

void LedgerCopy::write_whole() {
  layers_.clear();
  add_layer({ledger_, nullptr});
  keep();
}

void LedgerCopy::insist_on(Sorter& owners) {
  add_layer({ledger_, &owners, true});
}

std::vector<std::string> LedgerCopy::layer_names() const {
  std::vector<std::string> names;
  names.reserve(layers_.size());
  for (const CopyLayer& layer : layers_) names.push_back(layer.name);
  return names;
}

std::uint64_t LedgerCopy::checksum() const {
  std::uint64_t sum = 0;
  for (const CopyLayer& layer : layers_) sum += layer.checksum;
  return sum;
}

void LedgerCopy::note_changes(Epoch& epoch) {
  noted_epoch_ = epoch.catalog.epoch;
  for (const Table table : {Table::digest, Table::kept, Table::missing}) {
    for (SortedReader rows = epoch.writes.read(table); rows.valid(); rows.next())
      changed_.add(rows.key(), {});
  }
  for (SortedReader rows = epoch.writes.read(Table::reject); rows.valid(); rows.next()) {
    const std::optional<std::string> row = rows.value().empty()
                                               ? epoch.store.get(Table::reject, rows.key())
                                               : std::string(rows.value());
    const std::string owner = row ? unpack<StoredRejection>(*row).owner : "";
    if (owner.size() > resource_id_size) changed_.add(owner, {});
  }
}

void LedgerCopy::update() {
  layers_.resize(kept_layers_);
  if (stamp() == kept_stamp_) return;
  std::uint64_t later_rows = 0;
  std::string last;
  for (SortedReader owners = changed_.read(); owners.valid(); owners.next()) {
    if (owners.key() != last) ++later_rows;
    last.assign(owners.key());
  }
  for (std::size_t index = 1; index < layers_.size(); ++index) later_rows += layers_[index].rows;
  // Delivery commits epochs of its own if it finds the target changed.
  const bool knows_changes = ledger_.catalog().epoch <= noted_epoch_;
  if (!knows_changes || later_rows >= layers_.front().rows || layers_.size() >= most_layers)
    return write_whole();
  add_layer({ledger_, &changed_});
  keep();
}

void LedgerCopy::add_layer(Marks marks) {
  marks.layer.name = fmt::format("epoch-{}-{}", ledger_.catalog().epoch, random_id());
  put_fixed(marks.place, layers_.size(), 4);
  cluster_.add_layer(marks.layer.name, marks);
  layers_.push_back(marks.layer);
}

void LedgerCopy::keep() {
  kept_stamp_ = stamp();
  kept_layers_ = layers_.size();
  cluster_.keep(sealed(pack(kept_stamp_, layers_)), layer_names());
}

}  // namespace reknit::cluster
