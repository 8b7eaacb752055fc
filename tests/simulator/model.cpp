#include "model.h"

#include <algorithm>
#include <tuple>

namespace reknit::simulator {
namespace {

std::string vertex_name(const World& world, int vertex, int id) {
  return "V" + std::to_string(vertex) + " " + world.key_json(vertex, id);
}

void give(Properties& properties, char letter, int type, const std::string& json) {
  if (!json.empty() && json != "null") properties[letter + std::to_string(type)] = json;
}

Statement declaration(const World& world, int vertex, int id, const Fields& fields) {
  Statement statement{.subject = {vertex_name(world, vertex, id)},
                      .is_unique = world.vertices[vertex].is_unique};
  if (world.vertices[vertex].has_number) give(statement.properties, 'n', vertex, fields.number);
  give(statement.properties, 'w', vertex, fields.word);
  return statement;
}

Statement edge_statement(const World& world, const Tie& tie, const Item& item,
                         const std::string& near, const std::string& far) {
  const EdgeKind& kind = world.edges[tie.edge];
  Statement edge{.subject = {near, "e" + std::to_string(tie.edge), far},
                 .awaited = tie.waits() ? far : "",
                 .rejects = tie.on_missing == OnMissing::reject};
  if (!tie.is_outgoing) std::swap(edge.subject.source, edge.subject.target);
  if (kind.has_identity) edge.subject.identity = item.identity;
  give(edge.properties, 'm', tie.edge, item.of_edge.number);
  if (kind.has_word) give(edge.properties, 't', tie.edge, item.of_edge.word);
  return edge;
}

std::vector<Statement> statements_of(const World& world, const Mapping& mapping,
                                     const SourceRecord& record) {
  const Statement own = declaration(world, mapping.vertex, record.key.id, record.fields);
  std::vector<Statement> statements = {own};
  for (const Tie& tie : mapping.ties) {
    for (const Item& item : record.items) {
      if (!tie.is_mapped || item.edge != tie.edge) continue;
      const Statement far =
          declaration(world, tie.far_vertex, item.id,
                      tie.far_end == FarEnd::with_values ? item.of_vertex : Fields());
      // An exclusive owner only mentions a vertex that it gives nothing.
      const bool declares = tie.far_end != FarEnd::looked_up &&
                            (mapping.owning != Owning::exclusive || !far.properties.empty());
      if (declares) statements.push_back(far);
      statements.push_back(
          edge_statement(world, tie, item, own.subject.source, far.subject.source));
      // An edge never lacks an end that its own step declares.
      if (declares) statements.back().awaited.clear();
    }
  }
  return statements;
}

OwnerKey owner_of(const World& world, const Mapping& mapping, RowKey row, const Subject& subject) {
  if (mapping.owning == Owning::elements) return {mapping.source, 0, subject};
  if (mapping.owning == Owning::by_batch) return {mapping.source, row.batch};
  if (!world.vertices[mapping.vertex].has_text_key) return {mapping.source, row.id};
  return {mapping.source, 0, {std::to_string(row.id)}};
}

int place_of(const World& world, const Mapping& mapping) {
  return static_cast<int>(&mapping - world.mappings.data());
}

void fold_into(Properties& properties, const Statement& later) {
  if (later.is_unique && !properties.empty()) return;
  for (const auto& [name, value] : later.properties) properties[name] = value;
}

Facts content_of(const Holding& holding) {
  Facts content;
  for (const Statement& statement : holding.statements)
    fold_into(content[statement.subject], statement);
  return content;
}

Outcome outcome_of(const std::vector<Statement>& statements, const std::set<std::string>& present) {
  Outcome outcome = Outcome::applied;
  for (const Statement& edge : statements) {
    if (!edge.awaited.empty() && !present.contains(edge.awaited))
      outcome = std::min(outcome, edge.rejects ? Outcome::dangling : Outcome::deferred);
  }
  return outcome;
}

}  // namespace

const Mapping& mapping_of(const World& world, int source) {
  return *std::ranges::find(world.mappings, source, &Mapping::source);
}

bool Statement::is_bad() const {
  return std::ranges::any_of(properties, [](auto& given) { return given.second == bad_number; });
}

RecordCounts Model::read(const World& world, const Reading& reading) {
  if (reading.patches) ++upserts_;
  RecordCounts counts;
  Accepted accepted;
  for (const Mapping* mapping : reading.mappings) admit(world, *mapping, reading, counts, accepted);
  note_lacks();
  const std::set<std::string> present = declared();
  for (const auto& statements : accepted) ++counts[outcome_of(statements, present)];
  return counts;
}

void Model::admit(const World& world, const Mapping& mapping, const Reading& reading,
                  RecordCounts& counts, Accepted& accepted) {
  std::vector<std::pair<const SourceRecord*, std::vector<Statement>>> good;
  std::set<OwnerKey> seen;
  std::set<OwnerKey> held;
  bool has_every_key = true;
  for (const Entry& entry : reading.entries) {
    const SourceRecord& record = entry.record;
    if (record.source != mapping.source) continue;
    std::vector<Statement> statements;
    if (!record.is_unreadable) statements = statements_of(world, mapping, record);
    has_every_key = has_every_key && !record.is_unreadable;
    for (const Statement& statement : statements) {
      const OwnerKey key = owner_of(world, mapping, record.key, statement.subject);
      seen.insert(key);
      if (statement.is_bad()) held.insert(key);
    }
    if (record.is_unreadable || std::ranges::any_of(statements, &Statement::is_bad)) {
      ++counts[Outcome::invalid];
    } else {
      good.emplace_back(&record, std::move(statements));
    }
  }

  std::map<OwnerKey, Holding> fresh;
  for (const auto& [record, statements] : good) {
    bool is_held = false;
    for (Statement statement : statements) {
      const OwnerKey key = owner_of(world, mapping, record->key, statement.subject);
      is_held = is_held || held.contains(key);
      if (held.contains(key)) continue;
      Holding& holding = fresh[key];
      holding.place = place_of(world, mapping);
      if (mapping.is_ordered) holding.order = std::max(holding.order, record->stamp);
      statement.upsert = reading.patches ? upserts_ : 0;
      holding.statements.push_back(std::move(statement));
    }
    if (is_held) ++counts[Outcome::held];
    if (!is_held) accepted.push_back(statements);
  }
  for (auto& [key, holding] : fresh) store(key, std::move(holding), reading.patches);

  if (!reading.prunes || !has_every_key) return;
  std::erase_if(owners_, [&](const auto& owner) {
    const OwnerKey& key = owner.first;
    // With no `sync` block, an invalid record may have been about to move its vertex's edge.
    const bool may_have_moved =
        key.text.is_edge() && (held.contains({key.source, 0, {key.text.source}}) ||
                               held.contains({key.source, 0, {key.text.target}}));
    return key.source == mapping.source && !seen.contains(key) && !may_have_moved;
  });
}

void Model::store(const OwnerKey& key, Holding holding, bool patches) {
  for (const Statement& statement : holding.statements) {
    deleted_.erase(statement.subject.source);
    deleted_.erase(statement.subject.target);
  }
  const std::vector<Statement>& earlier = owners_[key].statements;
  if (patches)
    holding.statements.insert(holding.statements.begin(), earlier.begin(), earlier.end());
  owners_[key] = std::move(holding);
}

RecordCounts Model::follow(const World& world, std::span<const Entry> events) {
  RecordCounts counts;
  std::map<OwnerKey, Holding> fresh;
  for (const Entry& event : events) {
    const Mapping& mapping = mapping_of(world, event.record.source);
    if (event.record.is_unreadable) {
      ++counts[Outcome::invalid];
      continue;
    }
    const OwnerKey key = owner_of(world, mapping, event.record.key, {});
    const OwnerKey old_key = owner_of(world, mapping, event.old_key.value_or(event.record.key), {});
    const auto goes = [&](const auto& owner) {
      if (event.op == 't') return owner.first.source == mapping.source;
      return owner.first == old_key && (event.op == 'd' || old_key != key);
    };
    std::erase_if(owners_, goes);
    std::erase_if(fresh, goes);
    std::vector<Statement> row;
    if (event.op == 'c' || event.op == 'u') row = statements_of(world, mapping, event.record);
    const bool is_bad = std::ranges::any_of(row, &Statement::is_bad);
    ++counts[is_bad ? Outcome::invalid : Outcome::applied];
    if (!row.empty() && !is_bad)
      fresh[key] = {place_of(world, mapping), mapping.is_ordered ? event.record.stamp : 0, row};
  }
  for (auto& [key, holding] : fresh) store(key, std::move(holding), false);
  note_lacks();
  return counts;
}

void Model::remove(const World& world, int vertex, int id) {
  const Subject subject{vertex_name(world, vertex, id)};
  deleted_.insert(subject.source);
  for (const Mapping& mapping : world.mappings) {
    const bool is_keyed_by_it = mapping.vertex == vertex && mapping.owning != Owning::by_batch;
    if (is_keyed_by_it || mapping.owning == Owning::elements)
      owners_.erase(owner_of(world, mapping, {id}, subject));
  }
  note_lacks();
}

void Model::retry_rejects() {
  for (auto& owner : owners_) owner.second.lacked.clear();
  note_lacks();
}

std::set<std::string> Model::declared() const {
  std::set<std::string> vertices;
  for (const auto& owner : owners_) {
    for (const Statement& statement : owner.second.statements) {
      if (!statement.subject.is_edge()) vertices.insert(statement.subject.source);
    }
  }
  return vertices;
}

void Model::note_lacks() {
  const std::set<std::string> present = declared();
  for (auto& [key, holding] : owners_) {
    for (const Statement& edge : holding.statements) {
      if (edge.rejects && !edge.awaited.empty() && !present.contains(edge.awaited))
        holding.lacked.insert(edge.awaited);
    }
  }
}

Facts Model::graph() const {
  // Owners are in order of key already.
  std::vector<std::pair<const Holding*, const Statement*>> ranked;
  for (const auto& [key, holding] : owners_) {
    for (const Statement& statement : holding.statements) ranked.emplace_back(&holding, &statement);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::tuple(entry.second->upsert, entry.first->place, entry.first->order);
  });

  const std::set<std::string> present = declared();
  Facts graph;
  for (const auto& [holding, statement] : ranked) {
    const Subject& subject = statement->subject;
    const std::string& awaited = statement->awaited;
    for (const std::string& end : {subject.source, subject.target}) {
      if (subject.is_edge() && (end != awaited || subject.source == subject.target)) graph[{end}];
    }
    const bool is_dangling = statement->rejects && holding->lacked.contains(awaited);
    if (awaited.empty() || (present.contains(awaited) && !is_dangling))
      fold_into(graph[subject], *statement);
  }
  std::erase_if(graph, [&](const auto& fact) {
    return deleted_.contains(fact.first.source) || deleted_.contains(fact.first.target);
  });
  return graph;
}

bool Model::has_content_of(const Model& other) const {
  return deleted_ == other.deleted_ &&
         std::ranges::equal(owners_, other.owners_, [](const auto& left, const auto& right) {
           return left.first == right.first && left.second.order == right.second.order &&
                  content_of(left.second) == content_of(right.second);
         });
}

}  // namespace reknit::simulator
