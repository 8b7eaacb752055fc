// The commands that show the graph and the ledger.

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "core/element.h"
#include "core/element_json.h"
#include "core/lists.h"
#include "ledger/store/lock.h"
#include "manifest/rgmapping/rgmapping.h"
#include "reknit/graph.h"
#include "run/courier.h"
#include "run/inputs.h"
#include "run/viewer.h"
#include "run/watch.h"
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

// Waits while a writer is bringing the target up to the viewer's ledger. Returns where it then is.
Checkpoint await_delivery(Viewer& viewer, double patience_seconds) {
  using Clock = std::chrono::steady_clock;
  const Catalog& catalog = viewer.ledger->catalog();
  Checkpoint last;
  for (Clock::time_point moved = Clock::now();;
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const bool has_writer = lock_holder(viewer.place.state_dir).has_value();
    Checkpoint found = viewer.link.checkpoint();
    if (std::exchange(last, found) != found) moved = Clock::now();
    const bool is_on_the_way = found != catalog.promised && rows_landed(catalog, found);
    if (!has_writer || !is_on_the_way ||
        std::chrono::duration<double>(Clock::now() - moved).count() > patience_seconds) {
      return found;
    }
    viewer.journal.poll();
  }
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
    return allowed.empty() || is_among(value, allowed);
  };
  Viewer viewer(manifest_.document(), options_);
  if (!viewer.ledger) return;
  viewer.ledger->for_each_reject(viewer.staging.scratch(), [&](const Reject& reject) {
    if (allows(filter.outcomes, reject.outcome) && allows(filter.resources, reject.resource))
      visit(reject);
  });
}

std::uint64_t Graph::verify(const LineSink& difference) const {
  Watch watch(Place(manifest_.document(), options_).state_dir);
  Viewer viewer(manifest_.document(), options_);
  const Catalog& catalog = viewer.need_ledger("to compare with").catalog();
  viewer.journal.begin("scan");
  const Checkpoint found = await_delivery(viewer, options_.retry_seconds);
  TargetCopy copy(viewer.staging.scratch());
  viewer.link.copy(catalog.schema, copy);
  if (watch.look_after(catalog.epoch)) {
    viewer.journal.note("a run is writing, so what it changed meanwhile is not compared");
  } else if (found != catalog.promised) {
    viewer.journal.note(
        "the target's checkpoint is not the ledger's: a run is under way or was stopped, or the "
        "target was changed");
  }
  ManifestDocument manifest = manifest_.document();
  settle(manifest, catalog.table_choices);
  const Charges charges = Binding(manifest, catalog, false).charges(catalog);
  std::uint64_t count = 0;
  Comparison{viewer.ledger->store(), catalog, charges}.run(copy, [&](const Difference& one) {
    count += !watch.has_seen(one.element) && tell(catalog.schema, one, difference) ? 1 : 0;
  });
  return count;
}

Report Graph::repair(const LineSink& difference) {
  const auto work = [&](Writer& writer, Journal&) {
    writer.let_target_go_back();
    writer.repair(
        [&](const Schema& schema, const Difference& found) { tell(schema, found, difference); });
  };
  return with_writer(manifest_.document(), options_, "verify --repair", work);
}

}  // namespace reknit
