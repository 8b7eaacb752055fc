#include "target/neo4j/failure.h"

#include <fmt/format.h>

#include <array>

#include "target/cypher/cypher_target.h"

namespace reknit::neo4j {
namespace {

struct Meaning {
  std::string_view title;
  ErrorKind kind;
  std::string_view problem;
  std::string_view hint;
};

constexpr std::string_view login_hint =
    "give the user in the URL and the password in REKNIT_TARGET_PASSWORD";
constexpr std::string_view memory_hint =
    "raise server.memory.heap.max_size, and any limit on the memory of transactions";
constexpr std::string_view leader_hint = "for a cluster, start the URL with neo4j://";
constexpr std::string_view timeout_hint = "to wait longer, end the URL with ?timeout=SECONDS";

constexpr auto meanings = std::to_array<Meaning>({
    {"Unauthorized", ErrorKind::target, "refused the user or password", login_hint},
    {"AuthenticationRateLimit", ErrorKind::target, "has seen too many wrong passwords", login_hint},
    {"CredentialsExpired", ErrorKind::target, "wants the password changed",
     "set a new one with cypher-shell"},
    {"Forbidden", ErrorKind::target, "does not let this user do that",
     "grant it the rights to read, to write, and to create tokens and constraints"},
    {"DatabaseNotFound", ErrorKind::target, "has no such database",
     "create it, or leave it out of the URL to use the default one"},
    {"WriteOnReadOnlyAccessDatabase", ErrorKind::target, "is read-only",
     "let the database take writes"},
    {"OutOfMemoryError", ErrorKind::target, "is out of memory", memory_hint},
    {"MemoryPoolOutOfMemoryError", ErrorKind::target, "is out of memory", memory_hint},
    {"TransactionMemoryLimit", ErrorKind::target, "is out of memory", memory_hint},
    {"TransactionOutOfMemoryError", ErrorKind::target, "is out of memory", memory_hint},
    {"NotALeader", ErrorKind::transient, "is not the leader", leader_hint},
    {"ForbiddenOnReadOnlyDatabase", ErrorKind::transient, "takes no writes now", leader_hint},
    {"DatabaseUnavailable", ErrorKind::transient, "has not started the database", ""},
    {"DeadlockDetected", ErrorKind::transient, "met a deadlock with another writer", ""},
    {"TransactionTimedOut", ErrorKind::transient, "ended a slow transaction",
     "raise db.transaction.timeout"},
    {"TransactionTimedOutClientConfiguration", ErrorKind::transient, "ended a slow transaction",
     timeout_hint},
    {"LockClientStopped", ErrorKind::transient, "ended a transaction that waited for a lock", ""},
    {"Terminated", ErrorKind::transient, "ended the transaction", ""},
    {"AuthorizationExpired", ErrorKind::transient, "wants a new login", ""},
    {"EntityNotFound", ErrorKind::transient, "lost an element to another writer", ""},
    {"EquivalentSchemaRuleAlreadyExists", ErrorKind::transient,
     "is making the same constraint for another client", ""},
});

std::string_view title_of(std::string_view code) {
  return code.substr(code.rfind('.') + 1);
}

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

Refusal::Refusal(const ServerAddress& address, std::string_view code)
    : Error(ErrorKind::target, fmt::format("Neo4j at {} failed with {}", address.printable(), code),
            "its debug.log may say more"),
      title_(title_of(code)) {}

void throw_failure(const ServerAddress& address, std::string_view code, std::string_view message) {
  const std::string server = "Neo4j at " + address.printable();
  const std::string_view title = title_of(code);
  if (title == "ArithmeticError") throw cypher::CheckFailed();
  if (title == "ConstraintValidationFailed") {
    throw ContentRefused("it breaks a constraint in Neo4j");
  }
  if (title == "TypeError" || title == "SemanticError") {
    throw ContentRefused("Neo4j cannot store one of its values");
  }
  if (holds(message, "too large to index")) {
    throw ContentRefused("one of its values is too large for an index in Neo4j");
  }
  if (holds(message, "No space left on device") || title == "TransactionLogError") {
    throw Error(ErrorKind::target, server + " cannot write to its disk",
                "free some space there, restart the database and run again");
  }
  for (const Meaning& meaning : meanings) {
    if (meaning.title != title) continue;
    throw Error(meaning.kind, fmt::format("{} {}", server, meaning.problem),
                std::string(meaning.hint));
  }
  if (code.starts_with("Neo.TransientError.")) {
    throw Error(ErrorKind::transient, fmt::format("{} failed with {}", server, code));
  }
  throw Refusal(address, code);
}

}  // namespace reknit::neo4j
