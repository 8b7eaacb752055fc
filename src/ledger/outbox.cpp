#include "ledger/outbox.h"

#include "core/element.h"

namespace reknit {
namespace {

constexpr std::size_t page_bytes = 64 << 10;
constexpr int epoch_size = 8;

constexpr std::array<Operation, phase_count> operations = {
    Operation::remove_edges,     Operation::remove_vertices, Operation::create_vertices,
    Operation::merge_vertices,   Operation::remove_edges,    Operation::create_edges,
    Operation::merge_edges,      Operation::merge_edges,     Operation::remove_vertices,
    Operation::release_vertices, Operation::merge_vertices};

}  // namespace

std::string epoch_prefix(std::uint64_t epoch) {
  std::string prefix;
  put_fixed(prefix, epoch, epoch_size);
  return prefix;
}

void OutboxWriter::add(Phase phase, std::string_view element, std::string_view patch) {
  if (is_muted_) return;
  Page& page = pages_.at(index_of(phase));
  if (page.type != type_of(element) || page.bytes.size() >= page_bytes) write(phase, page);
  page.type = type_of(element);
  put_sized(page.bytes, key_of(element));
  put_sized(page.bytes, patch);
  ++page.rows;
}

void OutboxWriter::write(Phase phase, Page& page) {
  if (page.rows == 0) return;
  const std::lock_guard lock(mutex_);
  row_count_ += page.rows;
  std::string key = epoch_prefix(epoch_);
  key.push_back(static_cast<char>(phase));
  put_fixed(key, page_count_++, 8);
  std::string value;
  put_varint(value, page.rows);
  put_varint(value, page.type);
  writes_.put(Table::outbox, key, value.append(page.bytes));
  page.bytes.clear();
  page.rows = 0;
}

std::uint64_t OutboxWriter::flush() {
  for (std::size_t phase = 0; phase < phase_count; ++phase) {
    write(static_cast<Phase>(phase), pages_.at(phase));
  }
  return row_count_;
}

OutboxReader::OutboxReader(const Store& store, std::uint64_t epoch, std::uint64_t first_row)
    : cursor_(store.cursor(Table::outbox)), prefix_(epoch_prefix(epoch)) {
  for (cursor_.seek(prefix_); cursor_.has_prefix(prefix_); cursor_.next()) {
    const std::uint64_t rows = ByteReader(cursor_.value()).varint();
    if (rows > first_row) break;
    first_row -= rows;
  }
  if (first_row > 0) next_chunk(first_row, std::numeric_limits<std::size_t>::max());
}

OutboxReader::OutboxReader(const Store& store, std::uint64_t epoch, Phase phase)
    : cursor_(store.cursor(Table::outbox)),
      prefix_(epoch_prefix(epoch) + static_cast<char>(phase)) {
  cursor_.seek(prefix_);
}

bool OutboxReader::has_row() {
  if (!rows_.done()) return true;
  if (!cursor_.has_prefix(prefix_)) return false;
  phase_ = static_cast<Phase>(cursor_.key()[epoch_size]);
  rows_ = ByteReader(pages_.emplace_back(cursor_.value()));
  rows_.varint();
  type_ = static_cast<std::uint16_t>(rows_.varint());
  cursor_.next();
  return true;
}

bool OutboxReader::is_retiring() {
  return has_row() && phase_ <= Phase::retire_vertices;
}

Chunk OutboxReader::next_chunk(std::size_t most_rows, std::size_t most_bytes) {
  while (pages_.size() > 1) pages_.pop_front();
  Chunk chunk;
  const bool retires = is_retiring();
  std::size_t bytes = 0;
  Phase batch_phase{};
  for (std::size_t count = 0; count < most_rows && has_row() && is_retiring() == retires; ++count) {
    ByteReader ahead = rows_;
    const Row row{ahead.sized(), ahead.sized()};
    bytes += row.key.size() + row.patch.size();
    if (bytes > most_bytes && count > 0) break;
    rows_ = ahead;
    if (chunk.empty() || batch_phase != phase_ || chunk.back().type != type_) {
      batch_phase = phase_;
      chunk.push_back({operations.at(index_of(phase_)), type_});
    }
    chunk.back().rows.push_back(row);
  }
  return chunk;
}

}  // namespace reknit
