#include "server.h"

#include <algorithm>

#include "core/element.h"
#include "core/properties.h"
#include "findings.h"
#include "ledger_env.h"

namespace reknit::simulator {
namespace {

// The world's values are null, whole numbers and plain words. Null is empty.
std::string take_json(ByteReader& in) {
  Value value;
  read_value(in, value);
  if (value.kind == ValueKind::null) return {};
  return value.kind == ValueKind::text ? '"' + value.text + '"' : std::to_string(value.integer);
}

Value value_of_json(const std::string& json) {
  if (json.empty()) return {};
  if (json[0] == '"') return {.kind = ValueKind::text, .text = json.substr(1, json.size() - 2)};
  return {.kind = ValueKind::integer, .integer = std::stoll(json)};
}

std::string take_vertex(const VertexType& type, ByteReader& key) {
  return type.name + " " + take_json(key);
}

Subject subject_of(const Schema& schema, const Batch& batch, const Row& row) {
  ByteReader key(row.key);
  if (!is_on_edges(batch.operation)) return {take_vertex(schema[batch.vertex_type()], key)};
  const EdgeType& type = schema[batch.edge_type()];
  return {take_vertex(schema[type.source], key), type.name, take_vertex(schema[type.target], key),
          key.done() ? "" : take_json(key)};
}

void put_key_of(std::string& key, const std::string& vertex) {
  put_value(key, value_of_json(vertex.substr(vertex.find(' ') + 1)));
}

StoredElement stored(std::string key, const Properties& properties) {
  StoredElement element{std::move(key)};
  for (const auto& [name, json] : properties)
    element.properties.emplace_back(name, value_of_json(json));
  return element;
}

class Client final : public Target {
 public:
  Client(Server& server, Machine& machine) : server_(server), machine_(machine) {}

  TargetLimits limits() const override { return {}; }
  void check_names(const Schema& /*schema*/) const override {}
  void prepare(const Schema& /*schema*/) override { answer(hear()); }
  void finish(const Schema& /*schema*/) override { answer(hear()); }

  Checkpoint checkpoint() override {
    answer(hear());
    Checkpoint found = server_.state.checkpoint;
    if (late_) commit(*std::exchange(late_, std::nullopt));
    return found;
  }

  std::uint64_t seed(const Schema& schema, const ChunkSource& rows, const Checkpoint& end,
                     std::size_t /*memory_limit_bytes*/) override {
    if (!server_.takes_seed || is_in_transaction_ || !facts().empty()) return 0;
    const Chunk chunk = rows();
    const std::size_t count = rows_in(chunk);
    try {
      if (count > 0) apply(schema, chunk, {}, {end.ledger, end.epoch, count});
    } catch (const ContentRefused&) {
      return 0;
    }
    return count;
  }

  void apply(const Schema& schema, const Chunk& chunk, const Checkpoint& from,
             const Checkpoint& to) override {
    const std::size_t rows = rows_in(chunk);
    const std::optional<Fault> fault = hear(rows > 0);
    if (server_.state.checkpoint != from) throw Error(ErrorKind::guard, "the checkpoint has moved");
    const auto is = [&](FaultKind kind) { return fault && fault->kind == kind; };
    const std::size_t chosen = fault && rows > 0 ? Dice(fault->seed).below(rows) : 0;
    const std::size_t landing = is(FaultKind::cut_write) ? chosen : rows;

    Server::State next{{to.ledger, to.epoch, to.rows - (rows - landing)}, facts()};
    std::size_t index = 0;
    for (const Batch& batch : chunk) {
      for (const Row& row : batch.rows) {
        const Subject subject = subject_of(schema, batch, row);
        if (is(FaultKind::refused_element) && index == chosen) refused_ = subject;
        if (index++ < landing) write(schema, batch, subject, row.patch, next.facts);
      }
    }
    if (is(FaultKind::late_write) && !is_in_transaction_) {
      late_ = std::move(next);
    } else if (landing > 0 || rows == 0) {
      commit(std::move(next));
    }
    if (rows > 0 && to.rows > rows) reach("path", "later chunk");
    answer(fault);
  }

  void as_one(const std::function<void()>& writes) override {
    if (!server_.has_transactions) return writes();
    before_transaction_ = server_.state;
    is_in_transaction_ = true;
    std::optional<Fault> fault;
    try {
      writes();
      fault = hear();
    } catch (...) {
      abandon_transaction();
      throw;
    }
    is_in_transaction_ = false;
    commit(std::exchange(server_.state, before_transaction_));
    answer(fault);
  }

  bool has_vertices(const Schema& schema, VertexTypeId type) override {
    answer(hear());
    return std::ranges::any_of(facts(), [&](const auto& fact) {
      return fact.first.source.starts_with(schema[type].name);
    });
  }

  std::vector<std::optional<std::string>> find(const Schema& schema, VertexTypeId type,
                                               const std::vector<std::string>& keys) override {
    answer(hear());
    std::vector<std::optional<std::string>> hashes;
    for (const std::string& packed : keys) {
      ByteReader key(packed);
      const auto vertex = facts().find({take_vertex(schema[type], key)});
      std::optional<std::string>& hash = hashes.emplace_back();
      if (vertex == facts().end()) continue;
      const auto found = vertex->second.find(std::string(sync_hash_name));
      hash = found != vertex->second.end() ? value_of_json(found->second).text : "";
    }
    return hashes;
  }

  void scan(const Schema& schema, VertexTypeId type, const ElementVisitor& visit) override {
    const std::optional<Fault> fault = hear();
    for (const auto& [subject, properties] : facts()) {
      if (subject.is_edge() || !subject.source.starts_with(schema[type].name)) continue;
      std::string key;
      put_key_of(key, subject.source);
      visit(stored(std::move(key), properties));
    }
    answer(fault);
  }

  void scan(const Schema& schema, EdgeTypeId type, const ElementVisitor& visit) override {
    const std::optional<Fault> fault = hear();
    for (const auto& [subject, properties] : facts()) {
      if (subject.relation != schema[type].name) continue;
      std::string key;
      put_key_of(key, subject.source);
      put_key_of(key, subject.target);
      if (!schema[type].key.empty()) put_value(key, value_of_json(subject.identity));
      visit(stored(std::move(key), properties));
    }
    answer(fault);
  }

 private:
  static std::size_t rows_in(const Chunk& chunk) {
    std::size_t rows = 0;
    for (const Batch& batch : chunk) rows += batch.rows.size();
    return rows;
  }

  const Facts& facts() const { return server_.state.facts; }

  void commit(Server::State next) {
    std::swap(server_.state, next);
    if (server_.keeps_past && !is_in_transaction_) server_.past.push_back(std::move(next));
  }

  void abandon_transaction() {
    if (std::exchange(is_in_transaction_, false)) server_.state = before_transaction_;
  }

  // Begins a call. Returns the fault that is to strike later in it.
  std::optional<Fault> hear(bool is_write = false) {
    using enum FaultKind;
    // Compactions overlap a command wherever it waits for the target.
    if (++calls_ % 3 == 0) run_background_job();
    if (machine_.is_down()) throw Error(ErrorKind::target, "the machine is down");
    const std::optional<Fault> fault = machine_.pass(Site::target, is_write);
    if (machine_.was_struck_by(outage)) throw Error(ErrorKind::transient, "the target is away");
    if (!fault) return fault;
    if (fault->kind == rollback || fault->kind == wipe) go_back(*fault);
    const bool is_early_crash = fault->kind <= power_cut && fault->seed % 2 == 0;
    if (is_early_crash || fault->kind == lost_request || fault->kind >= rollback) answer(fault);
    return fault;
  }

  void answer(const std::optional<Fault>& fault) {
    if (!fault || fault->kind == FaultKind::refused_element) return;
    machine_.crash(*fault);
    if (machine_.is_down()) throw Error(ErrorKind::target, "the machine is down");
    throw Error(ErrorKind::transient, "the connection was lost");
  }

  void go_back(const Fault& fault) {
    abandon_transaction();
    late_.reset();
    std::vector<Server::State>& past = server_.past;
    if (fault.kind == FaultKind::wipe) {
      server_.state = {};
      past.clear();
    } else if (!past.empty()) {
      Dice dice(fault.seed);
      const std::size_t lost = 1 + dice.below(dice.among({past.size(), (past.size() + 3) / 4}));
      server_.state = past[past.size() - lost];
      past.resize(past.size() - lost);
    }
  }

  void write(const Schema& schema, const Batch& batch, const Subject& subject,
             std::string_view patch, Facts& into) {
    using enum Operation;
    const Operation operation = batch.operation;
    if (refused_ == subject) {
      server_.has_refused = true;
      throw ContentRefused("a constraint refuses it");
    }
    if (operation == remove_vertices) {
      std::erase_if(into, [&](const auto& fact) { return fact.first.touches(subject.source); });
    } else if (operation == release_vertices) {
      if (into[subject].empty() && !has_edge_at(into, subject.source)) into.erase(subject);
    } else if (operation == remove_edges) {
      into.erase(subject);
    } else {
      check_may_write(operation, subject, into);
      Properties& properties = into[subject];
      const ElementType* type = nullptr;
      if (subject.is_edge()) type = &schema[batch.edge_type()];
      if (!subject.is_edge()) type = &schema[batch.vertex_type()];
      for (PropertyReader property(patch); property.valid(); property.next()) {
        ByteReader value(property.value());
        const std::string& name = type->property(property.id()).name;
        properties[name] = take_json(value);
        if (properties[name].empty()) properties.erase(name);
      }
    }
  }

  void check_may_write(Operation operation, const Subject& subject, const Facts& held) const {
    if (subject.is_edge() && !has_ends_of(held, subject))
      throw Failure("the target was sent an edge that lacks an end: " + subject.text());
    const bool creates =
        operation == Operation::create_vertices || operation == Operation::create_edges;
    if (creates && held.contains(subject))
      throw Failure("the target was told to create what it has: " + subject.text());
  }

  Server& server_;
  Machine& machine_;
  int calls_ = 0;
  bool is_in_transaction_ = false;
  Server::State before_transaction_;
  std::optional<Server::State> late_;  // It lands just after the next look at the checkpoint.
  std::optional<Subject> refused_;
};

}  // namespace

std::unique_ptr<Target> Server::connect(Machine& machine) {
  return std::make_unique<Client>(*this, machine);
}

Facts Server::graph() const {
  Facts graph = state.facts;
  for (auto& fact : graph) fact.second.erase(std::string(sync_hash_name));
  return graph;
}

}  // namespace reknit::simulator
