#include "ledger/departures.h"

#include <algorithm>

#include "core/element.h"
#include "core/hash.h"

// A page's key is the number of its first departure. Its value is the epoch and then the hashes.
namespace reknit {
namespace {

constexpr int departure_bytes = 8;
constexpr std::size_t departures_per_page = 1000;

std::string fixed_number(std::uint64_t number) {
  std::string bytes;
  put_fixed(bytes, number, departure_bytes);
  return bytes;
}

std::string departure_hash(const Schema& schema, std::string_view vertex) {
  return fixed_number(hash_of(without_version(schema, vertex)));
}

}  // namespace

void Departures::add(std::string_view vertex) {
  const Schema& schema = catalog_.schema;
  if (element_type(schema, vertex).status == TypeStatus::replaced) return;
  const std::string hash = departure_hash(schema, vertex);
  if (!forgotten_.contains(hash)) hashes_.append(hash);
  if (hashes_.size() == departures_per_page * departure_bytes) write_page();
}

void Departures::write_page() {
  if (hashes_.empty()) return;
  std::string page;
  put_varint(page, catalog_.epoch);
  writes_.put(Table::departed, fixed_number(catalog_.next_departure), page.append(hashes_));
  catalog_.next_departure += hashes_.size() / departure_bytes;
  hashes_.clear();
}

void Departures::forget(const std::set<std::string, std::less<>>& vertices) {
  for (const std::string& vertex : vertices)
    forgotten_.insert(departure_hash(catalog_.schema, vertex));
  Cursor pages = store_.cursor(Table::departed);
  for (pages.seek({}); pages.valid(); pages.next()) {
    ByteReader in(pages.value());
    std::string page;
    put_varint(page, in.varint());
    while (!in.done()) {
      const std::string_view hash = in.take(departure_bytes);
      page.append(forgotten_.contains(hash) ? fixed_number(0) : hash);
    }
    if (page != pages.value()) writes_.put(Table::departed, pages.key(), page);
  }
}

void Departures::close() {
  write_page();
  if (!writes_.touches(Table::departed)) return;
  std::uint64_t vertices = 0;
  for (const VertexTotals& totals : catalog_.vertex_totals) vertices += totals.in_graph;
  const std::uint64_t least = std::max(vertices, least_remembered_departures);
  Cursor pages = store_.cursor(Table::departed);
  for (pages.seek(fixed_number(catalog_.first_departure)); pages.valid(); pages.next()) {
    ByteReader in(pages.value());
    in.varint();
    const std::uint64_t end = catalog_.first_departure + in.rest().size() / departure_bytes;
    if (catalog_.next_departure - end < least) break;
    writes_.erase(Table::departed, pages.key());
    catalog_.first_departure = end;
  }
}

std::optional<std::uint64_t> departure_of(const Store& store, const Schema& schema,
                                          std::string_view vertex) {
  const std::string hash = departure_hash(schema, vertex);
  std::optional<std::uint64_t> last;
  Cursor pages = store.cursor(Table::departed);
  for (pages.seek({}); pages.valid(); pages.next()) {
    ByteReader in(pages.value());
    for (const std::uint64_t epoch = in.varint(); !in.done();) {
      if (in.take(departure_bytes) == hash) last = epoch;
    }
  }
  return last;
}

}  // namespace reknit
