#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "core/chunk.h"
#include "ledger/store/store.h"

namespace reknit {

// The order in which an epoch reaches the target: no edge lacks an end at any moment, and an
// owner gets its hash only when all else has landed.
enum class Phase : std::uint8_t {
  retire_edges,  // These two clear replaced types, before their successors are prepared.
  retire_vertices,
  create_vertices,
  merge_vertices,
  remove_edges,
  create_edges,
  merge_edges,
  restore_edges,  // Merges too, kept apart because it may repeat an edge of the phase before.
  remove_vertices,
  release_vertices,
  store_hashes,
};
inline constexpr std::size_t phase_count = 11;

// Gathers an epoch's rows into pages, each of one phase and one type. Different threads may
// add to different phases.
class OutboxWriter {
 public:
  OutboxWriter(Writes& writes, std::uint64_t epoch) : writes_(writes), epoch_(epoch) {}

  void add(Phase phase, std::string_view element, std::string_view patch = {});
  // From now on rows are dropped, since the target has them already.
  void mute() { is_muted_ = true; }
  bool is_muted() const { return is_muted_; }
  // Writes the open pages. Returns the number of rows in all.
  std::uint64_t flush();

 private:
  struct alignas(64) Page {
    std::uint16_t type = 0;
    std::uint64_t rows = 0;
    std::string bytes;
  };

  void write(Phase phase, Page& page);

  Writes& writes_;
  std::uint64_t epoch_;
  std::array<Page, phase_count> pages_;
  std::mutex mutex_;
  std::uint64_t page_count_ = 0;
  std::uint64_t row_count_ = 0;
  bool is_muted_ = false;
};

// Cuts an epoch's rows into chunks.
class OutboxReader {
 public:
  OutboxReader(const Store& store, std::uint64_t epoch, std::uint64_t first_row);
  // Only the rows of one phase.
  OutboxReader(const Store& store, std::uint64_t epoch, Phase phase);

  // At least one row, unless there are no more. It lasts until the next call.
  Chunk next_chunk(std::size_t most_rows, std::size_t most_bytes);
  // Whether the next row is for a replaced type. No chunk has both kinds.
  bool is_retiring();

 private:
  bool has_row();

  Cursor cursor_;
  std::string prefix_;
  std::deque<std::string> pages_;  // Those that the last chunk views, and the one being read.
  ByteReader rows_{{}};
  Phase phase_{};
  std::uint16_t type_ = 0;
};

// What the keys of an epoch's pages start with.
std::string epoch_prefix(std::uint64_t epoch);

}  // namespace reknit
