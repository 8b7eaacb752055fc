#include "core/host.h"

#include <atomic>

#include "core/limits.h"

namespace reknit {
namespace {

static_assert(ValueWriter::most_depth == limits::record_depth);

std::atomic<Host*> process_host = nullptr;

}  // namespace

void set_host(Host* host) {
  process_host = host;
}

Host* current_host() {
  return process_host;
}

}  // namespace reknit
