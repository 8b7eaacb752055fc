#pragma once

#include <cstddef>

// Bounds on input, set well above real use. docs/files.md states them for users.
namespace reknit::limits {

inline constexpr std::size_t record_bytes = std::size_t{64} << 20;
inline constexpr std::size_t record_depth = 128;
inline constexpr std::size_t edges_per_record = 1'000'000;
inline constexpr std::size_t key_bytes = std::size_t{64} << 10;
// A record's claims repeat its keys once for each edge, so they can outgrow it.
inline constexpr std::size_t claim_bytes_per_record = std::size_t{256} << 20;

inline constexpr std::size_t manifest_bytes = std::size_t{16} << 20;
inline constexpr std::size_t manifest_nodes = 1'000'000;  // Counted with aliases expanded.

}  // namespace reknit::limits
