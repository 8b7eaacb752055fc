#include "source/table/rows.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "core/bytes.h"

namespace reknit::tables {
namespace {

// COPY TO writes no octal or hex escapes.
char unescaped(char letter) {
  const std::size_t at = std::string_view("bfnrtv").find(letter);
  return at == std::string_view::npos ? letter : "\b\f\n\r\t\v"[at];
}

Cell unescape_in_place(char* begin, const char* end) {
  if (std::string_view(begin, end) == "\\N") return {};
  char* out = begin;
  for (const char* in = begin; in != end; ++in) {
    *out++ = *in == '\\' && in + 1 != end ? unescaped(*++in) : *in;
  }
  return {Cell::Kind::text, {begin, out}};
}

}  // namespace

std::string Cell::to_text() const {
  if (kind == Kind::integer) return std::to_string(integer);
  return kind == Kind::real ? fmt::format("{}", real) : std::string(text);
}

void PackedRows::add(const Cell& cell) {
  bytes.push_back(static_cast<char>(cell.kind));
  if (cell.kind == Cell::Kind::integer) {
    put_varint(bytes, static_cast<std::uint64_t>(cell.integer));
  } else if (cell.kind == Cell::Kind::real) {
    put_fixed(bytes, std::bit_cast<std::uint64_t>(cell.real), sizeof(double));
  } else if (cell.kind != Cell::Kind::null) {
    put_sized(bytes, cell.text);
  }
  if (++column_ < columns_) return;
  column_ = 0;
  ++count;
}

bool PackedRows::next(std::vector<Cell>& cells) {
  ByteReader in(std::string_view(bytes).substr(read_bytes_));
  if (in.done()) return false;
  cells.assign(columns_, {});
  for (Cell& cell : cells) {
    cell.kind = static_cast<Cell::Kind>(in.byte());
    if (cell.kind == Cell::Kind::integer) {
      cell.integer = static_cast<std::int64_t>(in.varint());
    } else if (cell.kind == Cell::Kind::real) {
      cell.real = std::bit_cast<double>(in.fixed(sizeof(double)));
    } else if (cell.kind != Cell::Kind::null) {
      cell.text = in.sized();
    }
  }
  last_row =
      std::string_view(bytes).substr(read_bytes_, bytes.size() - read_bytes_ - in.rest().size());
  read_bytes_ += last_row.size();
  return true;
}

bool CopyRows::next(std::vector<Cell>& cells) {
  if (read_bytes_ == bytes.size()) return false;
  cells.clear();
  char* at = bytes.data() + read_bytes_;
  last_row = {at, std::strcspn(at, "\n")};
  // Each line ends in a newline, and no text holds a NUL.
  do {
    char* const begin = at;
    at += std::strcspn(at, "\t\n\\");
    if (*at == '\\') {
      at += std::strcspn(at, "\t\n");
      if (last_row.data() != escaped_row_.data()) last_row = escaped_row_.assign(last_row);
      cells.push_back(unescape_in_place(begin, at));
    } else {
      Cell& cell = cells.emplace_back();
      cell.kind = Cell::Kind::text;
      cell.text = {begin, at};
    }
  } while (*at++ == '\t');
  read_bytes_ = std::min(bytes.size(), static_cast<std::size_t>(at - bytes.data()));
  return true;
}

}  // namespace reknit::tables
