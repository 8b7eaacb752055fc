// The commands that change the graph without reading its sources.

#include <fmt/core.h>

#include <set>

#include "ledger/probe_queue.h"
#include "reknit/graph.h"
#include "run/commands/given_keys.h"
#include "run/follow/stream_table.h"
#include "run/writer.h"

namespace reknit {
namespace {

void amend(Writer& writer, Journal& journal, const std::function<void(Binding&)>& amendment) {
  writer.catch_up();
  journal.begin("compare");
  Binding binding = writer.bind();
  amendment(binding);
  Intake no_records(writer.staging().scratch(), Intake::Keeps::nothing);
  Epoch epoch(writer.ledger().store(), binding.catalog, writer.staging().scratch(),
              writer.logs_changes());
  epoch.work_out(binding.plan, no_records, writer.link());
  writer.commit(epoch);
}

// Returns how many of the keys the target has.
std::size_t plan_deletions(Writer& writer, Binding& binding, VertexTypeId type,
                           const std::vector<Readings>& keys, Removal removal) {
  const Schema& schema = binding.catalog.schema;
  std::set<std::size_t> found;
  ProbeQueue<std::size_t> queue(writer.link(), schema,
                                [&](const auto& vertex, std::size_t key, const auto& hash) {
                                  binding.plan.deletions.push_back({vertex, hash.has_value()});
                                  if (hash) found.insert(key);
                                });
  for (std::size_t key = 0; key < keys.size(); ++key) {
    for (const NamedKey& reading : keys[key]) {
      const std::string vertex = element_of(schema, type, reading);
      if (removal == Removal::erase) binding.plan.erased.insert(vertex);
      if (reading.size() == schema[type].key.size()) {
        queue.ask(vertex, key);
        continue;
      }
      for (const std::string& version : writer.ledger().vertices_under(vertex))
        queue.ask(version, key);
    }
  }
  queue.flush();
  return found.size();
}

Report delete_keys(const ManifestDocument& manifest, const Options& options,
                   const std::string& name, const std::vector<Readings>& keys, Removal removal) {
  return with_writer(manifest, options, "delete", [&](Writer& writer, Journal& journal) {
    if (removal == Removal::erase) writer.refuse_waiting_changes();
    amend(writer, journal, [&](Binding& binding) {
      const VertexTypeId type =
          binding.catalog.schema.find_vertex(type_named(manifest.schema, name).name).value();
      const std::size_t found = plan_deletions(writer, binding, type, keys, removal);
      if (found == keys.size()) return;
      journal.warn(keys.size() == 1 ? fmt::format("the graph has no {} with that key", name)
                                    : fmt::format("the graph has no {} for {} of the {} keys", name,
                                                  keys.size() - found, keys.size()));
    });
    if (removal != Removal::erase) return;
    writer.purge();
    if (!writer.ledger().unapplied().empty())
      journal.warn(
          "the ledger keeps the keys of what the target refused; erase again once it is gone");
    if (follow::has_waiting_events(writer.ledger().store())) {
      journal.warn(
          "events that wait for their transactions may hold more of these values; erase again once "
          "`follow` has applied them");
    }
  });
}

}  // namespace

Report Graph::delete_vertices(const std::string& type,
                              const std::vector<std::vector<std::string>>& keys, Removal removal) {
  const std::vector<Readings> readings =
      read_keys(keyed_type(manifest_.document(), options_, type), keys,
                "list composite keys in a file with those columns, and give it as --keys FILE");
  return delete_keys(manifest_.document(), options_, type, readings, removal);
}

Report Graph::delete_vertices_in(const std::string& type, const std::string& path,
                                 Removal removal) {
  const VertexType keyed = keyed_type(manifest_.document(), options_, type);
  return delete_keys(manifest_.document(), options_, type, read_keys(keyed, path, nullptr),
                     removal);
}

Report Graph::delete_vertices_in(const std::string& type, const GivenRecords& keys,
                                 Removal removal) {
  const VertexType keyed = keyed_type(manifest_.document(), options_, type);
  return delete_keys(manifest_.document(), options_, type, read_keys(keyed, "<keys>", &keys),
                     removal);
}

Report Graph::retry_rejects() {
  return with_writer(
      manifest_.document(), options_, "rejects --retry", [](Writer& writer, Journal& journal) {
        amend(writer, journal, [](Binding& binding) { binding.plan.retries = true; });
      });
}

}  // namespace reknit
