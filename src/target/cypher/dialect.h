#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace reknit::cypher {

// Writes a statement's parameters in the form that a server takes.
class Parameters {
 public:
  virtual ~Parameters() = default;

  // Starts a parameter. One value, list or map follows.
  virtual void name(std::string_view name) = 0;
  virtual void integer(std::int64_t value) = 0;
  virtual void text(std::string_view value) = 0;
  virtual void null() = 0;
  // Throws ContentRefused for a value that the server would not keep as it is.
  virtual void value(std::string_view packed) = 0;
  virtual void begin_list(std::size_t size) = 0;
  virtual void end_list() = 0;
  virtual void begin_map(std::size_t size) = 0;
  virtual void key(std::string_view name) = 0;
  virtual void end_map() = 0;

  // The encoding of all that was written. It ends the writing.
  virtual std::string finish() = 0;
};

// Where the Cypher of one server differs from the other's.
struct Dialect {
  std::string_view server;  // Its name, for messages.
  std::size_t name_bytes = 0;
  std::string_view refused_in_names;
  std::string (*quote)(std::string_view name) = nullptr;
  std::unique_ptr<Parameters> (*new_parameters)() = nullptr;

  // Several statements can commit as one, beside other writers. Without this, each statement
  // commits alone, and writers take turns.
  bool has_transactions = false;
  bool takes_index_hints = false;
  bool has_time_types = false;  // Without them, a time is stored as its text.
  // Setting a property to 1.0 does nothing where it is 1.
  bool skips_equal_numbers = false;
  // Removing several properties in one step may remove others, as in FalkorDB before 4.20.
  bool garbles_joint_removals = false;
  // Set if an index files a text under a part of it, and so finds other texts along with it.
  // Gives that part, which is empty if the index cannot find the text.
  std::string_view (*index_term)(std::string_view text) = nullptr;
};

}  // namespace reknit::cypher
