#include "target/falkordb/failure.h"

#include <fmt/format.h>

#include <array>

#include "target/cypher/cypher_target.h"

namespace reknit::falkordb {
namespace {

struct Meaning {
  std::string_view start;
  ErrorKind kind;
  std::string_view problem;
  std::string_view hint;
};

constexpr std::string_view login_hint =
    "give the user in the URL and the password in REKNIT_TARGET_PASSWORD";
constexpr std::string_view primary_hint = "name the primary that holds this graph in the URL";

constexpr auto meanings = std::to_array<Meaning>({
    {"WRONGPASS", ErrorKind::target, "refused the user or password", login_hint},
    {"NOAUTH", ErrorKind::target, "needs a password", login_hint},
    {"ERR Protocol error: unauthenticated", ErrorKind::target, "needs a password", login_hint},
    {"NOPERM", ErrorKind::target, "does not let this user do that",
     "allow it GRAPH.QUERY and GRAPH.RO_QUERY on the graph's key"},
    {"DENIED", ErrorKind::target, "is in protected mode", "give it a password"},
    {"ERR unknown command", ErrorKind::target, "is a Redis without the FalkorDB module",
     "start it with --loadmodule falkordb.so"},
    {"WRONGTYPE", ErrorKind::target, "keeps something other than a graph under that name",
     "name another graph in the URL"},
    {"OOM", ErrorKind::target, "is out of memory", "raise its maxmemory, and run again"},
    {"Query's mem consumption", ErrorKind::target, "gives a query too little memory",
     "raise its QUERY_MEM_CAPACITY, and run again"},
    {"MISCONF", ErrorKind::target, "cannot write to its disk",
     "free some space there, and run again"},
    {"ERR max number of clients", ErrorKind::target, "has no room for another client",
     "raise its maxclients, and run again"},
    {"ERR Protocol error", ErrorKind::target, "refused a request for its size",
     "raise its proto-max-bulk-len, and run again"},
    {"MOVED", ErrorKind::target, "is not the cluster member that holds this graph", primary_hint},
    {"READONLY", ErrorKind::transient, "is a replica", primary_hint},
    {"LOADING", ErrorKind::transient, "is still loading its data", ""},
    {"BUSY", ErrorKind::transient, "is busy", ""},
    {"MASTERDOWN", ErrorKind::transient, "has lost its primary", ""},
    {"CLUSTERDOWN", ErrorKind::transient, "is in a cluster that is down", ""},
    {"TRYAGAIN", ErrorKind::transient, "is moving this graph", ""},
    {"NOREPLICAS", ErrorKind::transient, "has too few replicas to take writes", ""},
    {"UNBLOCKED", ErrorKind::transient, "broke off the query", ""},
    {"Max pending queries", ErrorKind::transient, "has too many queries waiting", ""},
    {"Write queue is full", ErrorKind::transient, "has too many queries waiting", ""},
    {"Encountered an empty key", ErrorKind::transient, "lost the graph during a query", ""},
    {"Encountered different graph", ErrorKind::transient, "lost the graph during a query", ""},
    {"Query timed out", ErrorKind::transient, "ended a slow query",
     "raise its TIMEOUT_DEFAULT and TIMEOUT_MAX"},
    {"errMsg:", ErrorKind::target, "cannot parse a statement", "use FalkorDB 4.16 or later"},
    {"Unknown function", ErrorKind::target, "lacks a function", "use FalkorDB 4.16 or later"},
});

}  // namespace

void throw_failure(const ServerAddress& address, std::string_view reply) {
  if (reply.starts_with("Division by zero")) throw cypher::CheckFailed();
  if (reply.starts_with("unique constraint violation") ||
      reply.starts_with("mandatory constraint violation")) {
    throw ContentRefused("it breaks a constraint in FalkorDB");
  }
  if (reply.starts_with("Property values can only be")) {
    throw ContentRefused("FalkorDB cannot store one of its values");
  }
  const std::string server = "FalkorDB at " + address.printable();
  for (const Meaning& meaning : meanings) {
    if (!reply.starts_with(meaning.start)) continue;
    throw Error(meaning.kind, fmt::format("{} {}", server, meaning.problem),
                std::string(meaning.hint));
  }
  // The first word is the kind of error. What it quotes comes later.
  const std::string_view word = reply.substr(0, reply.find_first_of(" '\""));
  throw Error(
      ErrorKind::target,
      fmt::format("{} refused a request with an error that starts \"{:.20}\"", server, word),
      "its log may say more");
}

}  // namespace reknit::falkordb
