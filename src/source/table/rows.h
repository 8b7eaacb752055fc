#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Rows as a database gave them, on their way from the thread that fetches to one that parses.
namespace reknit::tables {

enum class ColumnType : std::uint8_t {
  text,  // Also any type that is not below, in the database's own spelling.
  boolean,
  integer,
  real,
  decimal,
  date,
  datetime,  // With no zone.
  instant,   // In UTC.
  uuid,
  json,
  binary,
};

struct Column {
  std::string name;
  ColumnType type = ColumnType::text;  // Of its items, if it is an array.
  bool is_array = false;
  // As text, its JSON is as the database spells it, which is how its change events have it too.
  bool keeps_spelling = false;
};

struct Cell {
  enum class Kind : std::uint8_t { null, text, integer, real, bytes };

  Kind kind = Kind::null;
  std::string_view text;  // Also bytes.
  std::int64_t integer = 0;
  double real = 0;

  std::string to_text() const;
};

// Consecutive rows. They stand alone, so any thread may read them.
class Rows {
 public:
  virtual ~Rows() = default;
  // False after the last row. The cells live as long as this object.
  virtual bool next(std::vector<Cell>& cells) = 0;
  // Names the way in which `bytes` holds the cells.
  virtual std::string_view form() const = 0;

  bool is_full() const { return bytes.size() >= full_bytes; }

  static constexpr std::size_t full_bytes = std::size_t{256} << 10;

  std::string bytes;
  std::uint64_t count = 0;
  bool is_known_utf8 = false;
  std::string_view last_row;  // As it came, until the next call.
};

// For a driver that hands over one cell at a time.
class PackedRows final : public Rows {
 public:
  explicit PackedRows(std::size_t columns) : columns_(columns) {}

  void add(const Cell& cell);
  bool next(std::vector<Cell>& cells) override;
  std::string_view form() const override { return "packed"; }

 private:
  std::size_t columns_;
  std::size_t column_ = 0;
  std::size_t read_bytes_ = 0;
};

// Lines of PostgreSQL's COPY, in its text format.
class CopyRows final : public Rows {
 public:
  CopyRows() { bytes.reserve(full_bytes + full_bytes / 8); }

  bool next(std::vector<Cell>& cells) override;
  std::string_view form() const override { return "copy"; }

 private:
  std::size_t read_bytes_ = 0;
  std::string escaped_row_;
};

}  // namespace reknit::tables
