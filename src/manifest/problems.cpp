#include "manifest/problems.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "reknit/error.h"

namespace reknit::manifest {
namespace {

constexpr std::size_t reported_errors = 100;
constexpr std::size_t listed_choices = 20;

}  // namespace

void Problems::error(Position where, std::string message, std::string hint) {
  if (errors_.size() == reported_errors) {
    throw Error(ErrorKind::manifest, fmt::format("{}\n{}: stopped after {} mistakes",
                                                 describe_errors(), path_, reported_errors));
  }
  errors_.insert({where, std::move(message), std::move(hint)});
}

void Problems::fail(Position where, std::string message, std::string hint) {
  error(where, std::move(message), std::move(hint));
  throw Error(ErrorKind::manifest, describe_errors());
}

void Problems::limit(std::size_t count, std::string_view things, Position where) {
  if (count <= limits::manifest_items) return;
  fail(where, fmt::format("there are more than {} {}", limits::manifest_items, things),
       "use fewer, or split the graph between manifests");
}

void Problems::unknown(const Name& name, std::string_view kind,
                       const std::vector<std::string>& known) {
  unknown_names_.insert(name.where);
  error(name.where, fmt::format("unknown {} '{}'", kind, name.text), suggest(name.text, known));
}

void Problems::repeated(const Name& name, std::string_view kind, Position first) {
  error(name.where, fmt::format("{} '{}' is given twice", kind, name.text),
        fmt::format("the first is on line {}; keep one", first.line));
}

void Problems::warn(Position where, std::string message, std::string hint) {
  warnings_.insert({where, std::move(message), std::move(hint)});
}

void Problems::throw_if_any() const {
  if (errors_.empty()) return;
  const auto is_a_name = [&](const Problem& error) { return unknown_names_.contains(error.where); };
  if (std::all_of(errors_.begin(), errors_.end(), is_a_name)) throw UnknownName(describe_errors());
  throw Error(ErrorKind::manifest, describe_errors());
}

std::vector<std::string> Problems::warnings() const {
  std::vector<std::string> messages;
  messages.reserve(warnings_.size());
  for (const Problem& warning : warnings_) messages.push_back(describe(warning, "warning"));
  return messages;
}

std::string Problems::describe(const Problem& problem, std::string_view severity) const {
  return fmt::format("{}:{}:{}: {}: {}\n  hint: {}", path_, problem.where.line,
                     problem.where.column, severity, problem.message, problem.hint);
}

std::string Problems::describe_errors() const {
  std::string text;
  for (const Problem& problem : errors_) text += (text.empty() ? "" : "\n") + describe(problem);
  return text;
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (choices.empty()) return "declare it first";
  const std::string guess = did_you_mean(word, choices);
  return guess.empty() ? "use " + list_choices(choices) : guess;
}

std::string list_choices(const std::vector<std::string>& choices) {
  const std::size_t shown = std::min(choices.size(), listed_choices);
  std::string text;
  for (std::size_t index = 0; index < shown; ++index) {
    if (index > 0) text += index + 1 == choices.size() ? " or " : ", ";
    text += "'" + choices[index] + "'";
  }
  if (shown < choices.size()) text += fmt::format(" or one of {} more", choices.size() - shown);
  return text;
}

}  // namespace reknit::manifest
