#pragma once

#include <stdexcept>
#include <string>

namespace reknit {

enum class ErrorKind {
  manifest,   // The manifest or the options were refused.
  source,     // A source could not be read to its end.
  target,     // The target, or the disk under the ledger, failed.
  transient,  // The target failed in a way that trying again may cure.
  guard,      // A limit, the lock or the checkpoint refused the run. Nothing was written.
  internal,   // A bug in Reknit.
};

// What Reknit throws. A bad record is not an error: it is counted and kept.
class Error : public std::runtime_error {
 public:
  // The message says where and what; the hint says what to try.
  Error(ErrorKind kind, const std::string& message, const std::string& hint = {})
      : std::runtime_error(hint.empty() ? message : message + "\n  hint: " + hint), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// A `manifest` error whose only mistakes are names that refer to nothing.
class UnknownName : public Error {
 public:
  explicit UnknownName(const std::string& message, const std::string& hint = {})
      : Error(ErrorKind::manifest, message, hint) {}
};

// The `guard` error of a run that is over its `max_rejects`.
class TooManyRejects : public Error {
 public:
  TooManyRejects(const std::string& message, const std::string& hint)
      : Error(ErrorKind::guard, message, hint) {}
};

}  // namespace reknit
