#include "core/functions/host_functions.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "core/expression.h"
#include "core/host.h"
#include "reknit/error.h"

namespace reknit {
namespace {

// For a cast that is not batched.
const Node* call_alone(const Function& function, const Call& call) {
  HostCalls calls;
  const auto ask = [&] {
    calls.begin_round();
    calls.enter_site();
    return calls.call(function, call);
  };
  ask();
  calls.settle([] {});
  const Node* answer = ask();
  return answer != nullptr ? call.arena.copy(*answer) : nullptr;
}

}  // namespace

const Function* host_function(std::string_view module, std::string_view name) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, Function> functions;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = functions.try_emplace({std::string(module), std::string(name)});
  Function* function = &entry->second;
  if (is_new) {
    *function = {.name = entry->first.second,
                 .run = [function](const Call& call) { return call_alone(*function, call); },
                 .host_module = entry->first.first};
  }
  return function;
}

void HostCalls::enter_site() {
  if (next_site_++ == answers_.size()) answers_.emplace_back();
  next_call_ = 0;
  is_waiting_ = false;
}

const Node* HostCalls::call(const Function& function, const Call& call) {
  std::vector<const Node*>& answers = answers_[next_site_ - 1];
  if (next_call_++ < answers.size()) return answers[next_call_ - 1];

  auto queue = std::find_if(queues_.begin(), queues_.end(), [&](const Queue& other) {
    return other.function == &function && other.params == &call.params;
  });
  if (queue == queues_.end()) {
    queues_.push_back({&function, &call.params, NodeWriter()});
    queue = std::prev(queues_.end());
  }
  queue->arguments.begin_list();
  for (const Node* argument : call.arguments) queue->arguments.copy(*argument);
  queue->arguments.end();
  queue->places.emplace_back(next_site_ - 1, answers.size());
  answers.push_back(nullptr);
  is_waiting_ = true;
  return &Literal::null_node;
}

void HostCalls::make_calls(const Queue& queue, std::size_t first, std::size_t count,
                           NodeWriter& results) {
  const auto request = [&](ValueWriter& out) {
    out.begin_list();
    write_node(*queue.params, out);
    for (const auto& call : std::span(queue.arguments.written()).subspan(first, count))
      write_node(queue.arguments.node_of(call), out);
    out.end();
  };
  current_host()->call_function(std::string(queue.function->host_module),
                                std::string(queue.function->name), request, results);
  if (results.written().size() != first + count)
    throw Error(ErrorKind::internal, "the host did not give one result for each call");
}

bool HostCalls::settle(const std::function<void()>& poll) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds between_polls(50);
  constexpr std::size_t most_calls = 1024;
  const std::deque<Queue> queues = std::exchange(queues_, {});
  for (const Queue& queue : queues) {
    NodeWriter& results = results_.emplace_back();
    // A function may take a microsecond or a minute, so its pace decides how many go together.
    for (std::size_t done = 0, count = 1; done < queue.places.size();) {
      poll();
      const Clock::time_point start = Clock::now();
      make_calls(queue, done, std::min(count, queue.places.size() - done), results);
      done = results.written().size();
      const bool was_quick = Clock::now() - start < between_polls;
      count = std::clamp<std::size_t>(was_quick ? count * 4 : count / 4, 1, most_calls);
    }
    for (std::size_t index = 0; index < queue.places.size(); ++index) {
      const auto [site, call] = queue.places[index];
      const NodeWriter::Written& result = results.written()[index];
      if (!result.flaw) answers_[site][call] = &results.node_of(result);
    }
  }
  return !queues.empty();
}

void HostCalls::clear() {
  answers_.clear();
  results_.clear();
}

}  // namespace reknit
