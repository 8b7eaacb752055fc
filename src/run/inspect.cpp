// The commands that show the graph and the ledger.

#include <fmt/core.h>

#include <algorithm>

#include "core/element.h"
#include "core/element_json.h"
#include "manifest/rgmapping/rgmapping.h"
#include "reknit/graph.h"
#include "run/inputs.h"
#include "run/viewer.h"
#include "run/writer.h"

namespace reknit {
namespace {

// Returns whether it is a difference that users care about.
bool tell(const Schema& schema, const Difference& difference, const LineSink& sink) {
  using Kind = Difference::Kind;
  if (difference.kind == Kind::stale_hash || difference.kind == Kind::stranger) return false;
  const bool is_extra = difference.kind == Kind::extra || difference.kind == Kind::doubled;
  const ElementType& type = element_type(schema, difference.element);
  std::string line;
  JsonObject object(line);
  object.text("difference", is_extra                           ? "extra"
                            : difference.kind == Kind::missing ? "missing"
                                                               : "different");
  put_element_fields(object, schema, difference.element,
                     name_properties(type, is_extra ? difference.found : difference.expected));
  if (difference.kind == Kind::different) {
    put_properties(object.field("found"), name_properties(type, difference.found));
  }
  object.close();
  sink(line);
  return true;
}

}  // namespace

void Graph::dump(const LineSink& line, int digits) const {
  Viewer viewer(manifest_.document(), options_);
  const Schema& schema = viewer.schema();
  Sorter lines(viewer.staging.scratch());
  viewer.journal.begin("scan");
  std::string entry;
  viewer.link.scan(
      schema, [&] { lines.clear(); },
      [&](std::string_view element, const NamedValues& properties) {
        entry.assign(1, element.front());  // Its mark puts vertices before edges.
        JsonObject object(entry);
        put_element_fields(object, schema, element, properties, digits);
        object.close();
        lines.add(entry, {});
      });
  for (SortedReader sorted = lines.read(); sorted.valid(); sorted.next())
    line(sorted.key().substr(1));
}

void Graph::rejects(const RejectFilter& filter,
                    const std::function<void(const Reject&)>& visit) const {
  for (const std::string& name : filter.resources) check_resource_name(manifest_.document(), name);
  const auto allows = [](const auto& allowed, const auto& value) {
    return allowed.empty() || std::find(allowed.begin(), allowed.end(), value) != allowed.end();
  };
  Viewer viewer(manifest_.document(), options_);
  if (!viewer.ledger) return;
  viewer.ledger->for_each_reject(viewer.staging.scratch(), [&](const Reject& reject) {
    if (allows(filter.outcomes, reject.outcome) && allows(filter.resources, reject.resource))
      visit(reject);
  });
}

std::uint64_t Graph::verify(const LineSink& difference) const {
  Viewer viewer(manifest_.document(), options_);
  if (!viewer.ledger) {
    throw Error(ErrorKind::guard,
                fmt::format("there is no ledger in {} to compare with", viewer.place.state_dir),
                "run `load` first, or name the state folder with --state-dir");
  }
  const Catalog& catalog = viewer.ledger->catalog();
  viewer.journal.begin("scan");
  if (viewer.link.checkpoint() != catalog.promised) {
    viewer.journal.note(
        "the target's checkpoint is not the ledger's: a run is under way or was stopped, or the "
        "target was changed");
  }
  TargetCopy copy(viewer.staging.scratch());
  viewer.link.copy(catalog.schema, copy);
  ManifestDocument manifest = manifest_.document();
  settle(manifest, catalog.table_choices);
  const Charges charges = Binding(manifest, catalog, false).charges(catalog);
  std::uint64_t count = 0;
  Comparison{viewer.ledger->store(), catalog, charges}.run(copy, [&](const Difference& found) {
    count += tell(catalog.schema, found, difference) ? 1 : 0;
  });
  return count;
}

Report Graph::repair(const LineSink& difference) {
  Journal journal(options_.observer);
  journal.begin("open");
  Writer writer(manifest_.document(), options_, Place(manifest_.document(), options_), journal);
  writer.repair(
      [&](const Schema& schema, const Difference& found) { tell(schema, found, difference); });
  return writer.finish();
}

}  // namespace reknit
