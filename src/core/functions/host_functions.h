#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "core/functions/functions.h"
#include "core/values/node_writer.h"

namespace reknit {

// The host's function of that name, which the host has checked. It lasts as long as the process.
const Function* host_function(std::string_view module, std::string_view name);

// Lets a batch of records call the host together. Their transforms are run again and again, and
// each round takes them as far as the first call that has no answer yet. A *site* is one place
// in one record where a level's transforms run. It makes the same calls in each round, so they
// are known by their order, and the host makes each once.
class HostCalls {
 public:
  void begin_round() { next_site_ = 0; }
  void enter_site();
  // Null for a failure. While is_waiting(), the answer means nothing.
  const Node* call(const Function& function, const Call& call);
  bool is_waiting() const { return is_waiting_; }

  // Has the host make the calls that wait, and returns whether there were any. `poll` comes
  // several times a second, unless one call takes longer, and may throw.
  bool settle(const std::function<void()>& poll);
  void clear();

 private:
  struct Queue {
    const Function* function = nullptr;
    const Node* params = nullptr;
    NodeWriter arguments;
    std::vector<std::pair<std::size_t, std::size_t>> places;  // Each a site, and a call of it.
  };

  static void make_calls(const Queue& queue, std::size_t first, std::size_t count,
                         NodeWriter& results);

  std::vector<std::vector<const Node*>> answers_;  // For each site.
  std::deque<Queue> queues_;
  std::deque<NodeWriter> results_;
  std::size_t next_site_ = 0;
  std::size_t next_call_ = 0;
  bool is_waiting_ = false;
};

}  // namespace reknit
