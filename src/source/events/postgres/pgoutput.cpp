#include "source/events/postgres/pgoutput.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.h"
#include "core/packed_nodes.h"
#include "core/values/arena.h"

namespace reknit::events::postgres {
namespace {

[[noreturn]] void throw_garbled() {
  throw Error(ErrorKind::source, "PostgreSQL sent a message that is not in pgoutput's protocol 1");
}

class RowPacker final : public RecordSink {
 public:
  RowPacker(std::function<bool(std::size_t)> is_unchanged, std::string& row, Event& event)
      : is_unchanged_(std::move(is_unchanged)), row_(row), event_(event) {}

  void accept(const Record& record) override {
    constexpr Node unchanged{.form = NodeForm::unchanged};
    std::size_t place = 0;
    for (const Node& field : Children(*record.root))
      put_field(row_, field.name, is_unchanged_(place++) ? unchanged : field);
  }

  void reject(std::uint64_t /*line*/, const Rejection& rejection) override {
    event_.kind = Event::Kind::malformed;
    event_.rejection = rejection;
  }

 private:
  std::function<bool(std::size_t)> is_unchanged_;
  std::string& row_;
  Event& event_;
};

}  // namespace

std::string_view WireReader::take(std::size_t size) {
  if (size > rest_.size()) throw_garbled();
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::uint64_t WireReader::number(int width) {
  return ByteReader(take(width)).fixed(width);
}

std::string_view WireReader::name() {
  const std::string_view text = take(rest_.find('\0'));
  take(1);
  return text;
}

std::uint64_t milliseconds_of(std::uint64_t timestamp) {
  constexpr std::uint64_t start_of_2000_ms = 946'684'800'000;
  return start_of_2000_ms + timestamp / 1000;
}

Pgoutput::Pgoutput(const std::vector<Table>& tables) {
  for (const Table& table : tables) relations_.try_emplace(table.followed.id, table);
}

void Pgoutput::read(std::string_view message, std::uint64_t lsn, Pack& pack) {
  WireReader in(message);
  switch (const char tag = in.letter()) {
    case 'B':
      commit_lsn_ = in.number(8);
      committed_ms_ = milliseconds_of(in.number(8));
      order_ = 0;
      pack.is_open = true;
      return;
    case 'C':
      in.take(1 + 8);  // From its commit LSN, the transaction would come again.
      pack.position.slot.number = in.number(8);
      pack.is_open = false;
      return;
    case 'R':
      return read_relation(in);
    case 'I':
    case 'U':
    case 'D':
      return read_row_change(tag, in, lsn, pack);
    case 'T': {
      const std::uint64_t count = in.number(4);
      in.take(1);
      for (std::uint64_t index = 0; index < count; ++index) {
        const auto found = relations_.find(in.number(4));
        if (found == relations_.end()) continue;
        if (found->second.table.wanted.shares_resource)
          throw NeedsSnapshot{"one of a resource's tables was truncated"};
        pack.add(event_for(found->second, Event::Kind::truncate, lsn));
      }
      return;
    }
    default:
      return;  // Of types and origins.
  }
}

void Pgoutput::read_relation(WireReader& in) {
  const auto found = relations_.find(in.number(4));
  if (found == relations_.end()) return;
  Relation& relation = found->second;
  in.name();
  in.name();
  in.take(1);
  std::vector<TableColumn> sent;
  for (std::uint64_t count = in.number(2); count > 0; --count) {
    in.take(1);
    const std::string_view name = in.name();
    const std::uint64_t type = in.number(4);
    const auto modifier = static_cast<std::int32_t>(in.number(4));
    sent.push_back({std::string(name), fmt::format("{} {}", type, modifier)});
  }
  const std::vector<TableColumn>& followed = relation.table.followed.columns;
  if (mapped_among(sent, relation.table.wanted) != followed) throw NeedsSnapshot{shape_changed};
  relation.places.clear();
  for (const TableColumn& column : followed)
    relation.places.push_back(std::find(sent.begin(), sent.end(), column) - sent.begin());
}

void Pgoutput::read_row_change(char tag, WireReader& in, std::uint64_t lsn, Pack& pack) {
  using enum Event::Kind;
  const auto found = relations_.find(in.number(4));
  if (found == relations_.end()) return pack.add({});
  Relation& relation = found->second;
  Event event = event_for(relation, tag == 'I' ? create : tag == 'U' ? update : remove, lsn);
  old_.cells.clear();
  if (tag == 'D' || (tag == 'U' && !in.rest().starts_with('N'))) {
    if (const char kind = in.letter(); kind != 'K' && kind != 'O') throw_garbled();
    read_tuple(in, old_);
    put_row(relation, old_, event.before, event);
  }
  if (tag != 'D') {
    if (in.letter() != 'N') throw_garbled();
    read_tuple(in, new_);
    for (std::size_t at = 0; at < std::min(old_.cells.size(), new_.cells.size()); ++at) {
      if (!new_.is_unchanged[at] || old_.cells[at].kind == tables::Cell::Kind::null) continue;
      new_.cells[at] = old_.cells[at];
      new_.is_unchanged[at] = false;
    }
    // What the ledger has under the old key may be a later row's.
    const auto is_left_out = [&](std::size_t at) {
      return at < new_.is_unchanged.size() && new_.is_unchanged[at];
    };
    if (commit_lsn_ < pack.position.overlap_end && !old_.cells.empty() &&
        std::any_of(relation.places.begin(), relation.places.end(), is_left_out)) {
      throw NeedsSnapshot{"a row with large values changed its key before another command wrote"};
    }
    put_row(relation, new_, event.after, event);
  }
  pack.add(std::move(event));
}

void Pgoutput::read_tuple(WireReader& in, Tuple& tuple) {
  tuple.cells.clear();
  tuple.is_unchanged.clear();
  for (std::uint64_t count = in.number(2); count > 0; --count) {
    const char kind = in.letter();
    tables::Cell& cell = tuple.cells.emplace_back();
    tuple.is_unchanged.push_back(kind == 'u');
    if (kind == 't') {
      cell = {tables::Cell::Kind::text, in.take(in.number(4))};
    } else if (kind != 'u' && kind != 'n') {
      throw_garbled();
    }
  }
}

void Pgoutput::put_row(Relation& relation, const Tuple& tuple, std::string& row, Event& event) {
  cells_.clear();
  for (const std::size_t place : relation.places) {
    if (place < tuple.cells.size()) cells_.push_back(tuple.cells[place]);
  }
  if (cells_.size() != relation.table.columns.size()) throw_garbled();
  RowPacker packer([&](std::size_t at) -> bool { return tuple.is_unchanged[relation.places[at]]; },
                   row, event);
  relation.decoder.decode(cells_, true, event.line, packer);
}

Event Pgoutput::event_for(const Relation& relation, Event::Kind kind, std::uint64_t lsn) {
  const TableName& name = relation.table.followed.name;
  return {.kind = kind,
          .table = {.schema = name.schema, .name = name.name},
          .origin = name.schema + "." + name.name,
          .line = lsn,
          .identity = hash_of(std::to_string(++order_), commit_lsn_),
          .committed_ms = committed_ms_,
          .transaction = std::to_string(commit_lsn_)};
}

}  // namespace reknit::events::postgres
