#pragma once

#include <string>
#include <string_view>

#include "ledger/outbox.h"

namespace reknit {

// A vertex's packed properties, with `sync_hash` apart from the rest.
struct VertexValue {
  VertexValue() = default;
  VertexValue(const VertexType& type, std::string_view properties);

  std::string values;
  std::string hash;
};

// Sends the rows that turn one value into the other. The hash is cleared first and stored last,
// so an owner whose write stopped half-way has none.
void send_vertex(OutboxWriter& outbox, Phase phase, std::string_view vertex,
                 const VertexValue& before, const VertexValue& after);

}  // namespace reknit
