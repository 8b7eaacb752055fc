#include "run/link.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/element.h"
#include "core/element_json.h"
#include "ledger/catalog.h"

namespace reknit {

void Link::persist(const std::function<void()>& attempt) {
  // A target that has never answered is more likely misnamed than restarting.
  constexpr Seconds patience_with_a_stranger{1};
  constexpr Seconds shortest_pause{0.02};
  constexpr Seconds longest_pause{2};
  while (true) {
    try {
      attempt();
      return note_progress();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient) throw;
      forget_prepared();
      const auto now = std::chrono::steady_clock::now();
      const std::string_view message = error.what();
      const bool is_patient = has_answered_ || std::isinf(patience_.count());
      if (!first_failure_ && is_patient) {
        journal_.note(std::string(message.substr(0, message.find('\n'))) + "; trying again");
      }
      first_failure_ = first_failure_.value_or(now);
      const Seconds waited = now - *first_failure_;
      if (waited >= (is_patient ? patience_ : std::min(patience_, patience_with_a_stranger))) {
        throw Error(ErrorKind::target, error.what());
      }
      journal_.waiting();
      journal_.poll();
      std::this_thread::sleep_for(std::clamp(waited / 2, shortest_pause, longest_pause));
    }
  }
}

void Link::note_progress() {
  has_answered_ = true;
  first_failure_.reset();
}

bool Link::is_prepared_for(const Schema& schema) const {
  return prepared_schema_ == pack_schema(schema);
}

void Link::note_prepared(const Schema& schema) {
  prepared_schema_ = pack_schema(schema);
}

Checkpoint Link::checkpoint() {
  Checkpoint found;
  persist([&] { found = target_.checkpoint(); });
  return found;
}

void Link::prepare(const Schema& schema) {
  persist([&] {
    target_.prepare(schema);
    target_.finish(schema);
  });
}

bool Link::has_any_vertex(const Schema& schema) {
  for (std::size_t type = 0; type < schema.vertices.size(); ++type) {
    if (has_vertices(schema, static_cast<VertexTypeId>(type))) return true;
  }
  return false;
}

bool Link::has_vertices(const Schema& schema, VertexTypeId type) {
  bool has = false;
  persist([&] { has = target_.has_vertices(schema, type); });
  return has;
}

std::vector<std::optional<std::string>> Link::find(const Schema& schema, VertexTypeId type,
                                                   const std::vector<std::string>& keys) {
  std::vector<std::optional<std::string>> hashes;
  persist([&] { hashes = target_.find(schema, type, keys); });
  return hashes;
}

void Link::scan_vertices(const Schema& schema, VertexTypeId type,
                         const std::function<void()>& restart, const VertexVisitor& visit) {
  persist([&] {
    restart();
    target_.scan(schema, type, [&](const StoredElement& vertex) {
      visit(make_element(type, vertex.key), pack_declared(schema[type], vertex.properties));
    });
  });
}

void Link::scan(const Schema& schema, const std::function<void()>& restart,
                const std::function<void(std::string_view, const NamedValues&)>& visit) {
  constexpr std::uint64_t elements_per_update = 10'000;
  persist([&] {
    restart();
    std::uint64_t count = 0;
    for_each_type(schema, [&](auto type) {
      target_.scan(schema, type, [&](const StoredElement& element) {
        visit(make_element(type, element.key), element.properties);
        if (++count % elements_per_update == 0) journal_.progress(count, 0, Observer::Unit::rows);
      });
    });
  });
}

void Link::copy(const Schema& schema, TargetCopy& into) {
  scan(
      schema, [&] { into.clear(); },
      [&](std::string_view element, const NamedValues& properties) {
        into.add(schema, element, properties);
      });
}

}  // namespace reknit
