#pragma once

#include <cstddef>

// Bounds on input, set well above real use. The pages under docs/ state them for users.
namespace reknit::limits {

inline constexpr std::size_t record_bytes = std::size_t{64} << 20;
inline constexpr std::size_t record_depth = 128;
inline constexpr std::size_t edges_per_record = 1'000'000;
inline constexpr std::size_t key_bytes = std::size_t{64} << 10;
// A record's claims repeat its keys once for each edge, so they can outgrow it.
inline constexpr std::size_t claim_bytes_per_record = std::size_t{256} << 20;

// Past the first, a compressed file may swell only by the second.
inline constexpr std::size_t freely_unpacked_bytes = std::size_t{2} << 30;
inline constexpr std::size_t unpacking_ratio = 500;

// How far into a CSV file its header is looked for.
inline constexpr std::size_t header_bytes = std::size_t{1} << 20;
inline constexpr std::size_t header_lines = 100;  // Blank ones and `skip_rows` do not count.

// Of an API.
inline constexpr std::size_t reply_bytes = record_bytes;  // Counted as it is unpacked.
inline constexpr std::size_t reply_header_bytes = std::size_t{256} << 10;
inline constexpr std::size_t redirects = 10;
inline constexpr std::size_t retry_wait_seconds = 300;
inline constexpr std::size_t pages = 1'000'000;
inline constexpr std::size_t empty_pages_in_a_row = 1000;

inline constexpr std::size_t manifest_bytes = std::size_t{16} << 20;
inline constexpr std::size_t manifest_nodes = 1'000'000;  // Counted with aliases expanded.
inline constexpr std::size_t manifest_depth = 128;
// Of each kind: vertex types, edge types, one type's properties, resources, one resource's steps.
inline constexpr std::size_t manifest_items = 4096;

// Edge types, once those whose relation comes from the data have joined the manifest's.
inline constexpr std::size_t edge_types = manifest_items;
inline constexpr std::size_t relation_bytes = 255;

}  // namespace reknit::limits
