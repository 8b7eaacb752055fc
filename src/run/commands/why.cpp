#include <algorithm>

#include "ledger/history.h"
#include "ledger/inspect/explain.h"
#include "manifest/rgmapping/rgmapping.h"
#include "reknit/graph.h"
#include "run/binding.h"
#include "run/commands/given_keys.h"
#include "run/viewer.h"

namespace reknit {
namespace {

std::vector<Explanation> explain_keys(ManifestDocument manifest, const Options& options,
                                      const std::string& name, const std::vector<Readings>& keys,
                                      const WhyOptions& how) {
  Viewer viewer(manifest, options);
  const Ledger& ledger = viewer.need_ledger("to ask");
  settle(manifest, ledger.catalog().table_choices);
  const Binding binding(manifest, ledger.catalog(), false);
  const Schema& schema = binding.catalog.schema;
  const VertexTypeId type = schema.find_vertex(type_named(manifest.schema, name).name).value();
  const std::vector<PastRun> history = read_history(viewer.place.state_dir);
  const Explainer explainer{ledger, schema, binding.plan, history, how, viewer.staging.scratch()};

  std::vector<Explanation> all;
  for (const Readings& readings : keys) {
    std::vector<Explanation> told;
    for (const NamedKey& reading : readings) {
      std::string vertex = element_of(schema, type, reading);
      std::vector<std::string> vertices = ledger.vertices_under(vertex);
      if (reading.size() < schema[type].key.size()) put_null(vertex);
      if (vertices.empty()) vertices.push_back(vertex);
      for (const std::string& each : vertices) told.push_back(explainer.explain(each));
    }
    const Explanation as_given = told.front();
    std::erase_if(told, [](const auto& one) { return one.state == Explanation::State::unknown; });
    if (told.empty()) told.push_back(as_given);
    std::move(told.begin(), told.end(), std::back_inserter(all));
  }
  return all;
}

}  // namespace

std::vector<Explanation> Graph::why(const std::string& type, const std::vector<std::string>& key,
                                    const WhyOptions& how) const {
  const VertexType keyed = keyed_type(manifest_.document(), options_, type);
  const std::vector<Readings> keys =
      read_keys(keyed, {key}, "give a value for each, in the order of its `identity`");
  return explain_keys(manifest_.document(), options_, type, keys, how);
}

std::vector<Explanation> Graph::why(const std::string& type, const GivenRecords& keys,
                                    const WhyOptions& how) const {
  const VertexType keyed = keyed_type(manifest_.document(), options_, type);
  return explain_keys(manifest_.document(), options_, type, read_keys(keyed, "<keys>", &keys), how);
}

}  // namespace reknit
