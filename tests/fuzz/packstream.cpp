#include "target/neo4j/packstream.h"

#include "checks.h"
#include "targets.h"

namespace reknit::fuzz {
namespace {

// In the ledger's encoding, where equal values have equal bytes.
std::string comparable(const neo4j::Structure& message) {
  std::string bytes(1, static_cast<char>(message.tag));
  for (const Value& field : message.fields) put_value(bytes, field);
  return bytes;
}

bool is_malformed(std::string_view bytes) {
  return !refusal_of(ErrorKind::target, [&] { neo4j::unpack_message(bytes); }).empty();
}

}  // namespace

bool try_packstream(std::string_view input) {
  if (is_malformed(input)) return false;
  require(is_malformed(input.substr(0, input.size() - 1)), "a message that is cut is refused");
  require(is_malformed(std::string(input) + '\0'), "a message with more after it is refused");

  const neo4j::Structure message = neo4j::unpack_message(input);
  std::string repacked;
  neo4j::Packer packer(repacked);
  packer.structure(message.tag, message.fields.size());
  for (const Value& field : message.fields) packer.value(field);
  require_equal(comparable(neo4j::unpack_message(repacked)), comparable(message),
                "values come back from being packed");
  return true;
}

}  // namespace reknit::fuzz
