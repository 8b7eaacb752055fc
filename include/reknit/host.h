#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct ArrowArrayStream;  // As the Arrow C stream interface defines it.

// What a program that embeds Reknit can lend it: records, a Parquet reader, and functions.
namespace reknit {

// Takes values one after another. It copies what it is given.
class ValueWriter {
 public:
  static constexpr std::size_t most_depth = 128;

  virtual ~ValueWriter() = default;
  virtual void null() = 0;
  virtual void boolean(bool value) = 0;
  virtual void integer(std::int64_t value) = 0;
  virtual void real(double value) = 0;
  // An exact number of any size, as in "-6.50".
  virtual void digits(std::string_view number) = 0;
  virtual void text(std::string_view utf8) = 0;
  virtual void bytes(std::string_view raw) = 0;
  // A date, or a date and a time, in ISO 8601.
  virtual void time(std::string_view iso) = 0;
  // Stands for a value that is none of these, and spoils all that holds it. Quotes no value.
  virtual void unreadable(std::string_view reason) = 0;

  // These nest up to `most_depth`. In an object, name() comes before each value.
  virtual void begin_list() = 0;
  virtual void begin_object() = 0;
  virtual void name(std::string_view utf8) = 0;
  virtual void end() = 0;

  // Whether it holds enough for one batch.
  virtual bool is_full() const { return false; }
};

// Records that come one by one. Read once, by one thread at a time.
class RecordFeed {
 public:
  virtual ~RecordFeed() = default;
  // Writes an object for each record until `out` is full, and returns false if they ended first.
  // Only the named fields are needed, or all if none is named. What it throws ends the run.
  virtual bool read(const std::vector<std::string>& fields, ValueWriter& out) = 0;
};

// Records in columns. Read once, by one thread at a time.
class ArrowTable {
 public:
  virtual ~ArrowTable() = default;
  // None if only the stream tells them.
  virtual std::vector<std::string> columns() = 0;
  // 0 if it is not known.
  virtual std::uint64_t rows() = 0;
  // A stream of at least these columns, or of all if none is named. Its deleter releases it.
  virtual std::shared_ptr<ArrowArrayStream> open(const std::vector<std::string>& columns) = 0;
};

using GivenRecords = std::variant<std::shared_ptr<RecordFeed>, std::shared_ptr<ArrowTable>>;

// Called from any thread, and from several at once.
class Host {
 public:
  virtual ~Host() = default;

  // Throws a `source` error if the file cannot be read.
  virtual std::shared_ptr<ArrowTable> open_parquet(const std::string& path) = 0;

  // Why a transform cannot call this function. Empty if it can.
  virtual std::string check_function(const std::string& module, const std::string& name) = 0;
  // `request` writes a list: the transform's `params`, and then the arguments of each call as a
  // list. `results` takes one value for each call, which is unreadable if the call failed.
  virtual void call_function(const std::string& module, const std::string& name,
                             const std::function<void(ValueWriter&)>& request,
                             ValueWriter& results) = 0;
};

// For the whole process. The host must outlive every manifest and run.
void set_host(Host* host);

}  // namespace reknit
