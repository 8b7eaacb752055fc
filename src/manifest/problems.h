#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace reknit::manifest {

struct Position {
  int line = 1;
  int column = 1;
  std::size_t offset = 0;  // In bytes, from the start of the file.

  auto operator<=>(const Position&) const = default;
};

// A word of the manifest. It is empty if it was left out, or has been reported as wrong.
struct Name {
  std::string text;
  Position where;

  explicit operator bool() const { return !text.empty(); }
};

struct Problem {
  Position where;
  std::string message;
  std::string hint;

  auto operator<=>(const Problem&) const = default;
};

// Gathers a manifest's mistakes, to report them together and in the order of the file.
class Problems {
 public:
  explicit Problems(std::string path) : path_(std::move(path)) {}

  // Throws once there are more mistakes than anyone would read.
  void error(Position where, std::string message, std::string hint);
  // For a mistake that leaves nothing more to check.
  [[noreturn]] void fail(Position where, std::string message, std::string hint);
  // Fails if a count of things, such as "resources", is over the limit that they all share.
  void limit(std::size_t count, std::string_view things, Position where);
  // Reports a name that is not among the known ones of its kind, such as "vertex type".
  void unknown(const Name& name, std::string_view kind, const std::vector<std::string>& known);
  void repeated(const Name& name, std::string_view kind, Position first);
  void warn(Position where, std::string message, std::string hint);

  void throw_if_any() const;
  std::vector<std::string> warnings() const;
  std::string describe(const Problem& problem, std::string_view severity = "error") const;

 private:
  std::string describe_errors() const;

  std::string path_;
  // Sets, because an alias repeats the mistakes of its anchor.
  std::set<Problem> errors_;
  std::set<Problem> warnings_;
  std::set<Position> unknown_names_;
};

// The choice that the word is close to, or else a list of the choices.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);
// As in "'a', 'b' or 'c'".
std::string list_choices(const std::vector<std::string>& choices);

}  // namespace reknit::manifest
