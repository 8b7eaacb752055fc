#include "run/commands/clear.h"

#include "reknit/graph.h"
#include "run/viewer.h"

namespace reknit {

void clear_graph(Writer& writer) {
  if (writer.ledger().catalog().epoch == 0) return;
  Binding binding = writer.bind();
  EpochPlan& plan = binding.plan;
  for (ResourcePlan& resource : plan.resources) {
    resource.is_read_whole = resource.prunes = true;
    binding.catalog[resource.id].is_unread_since_adoption = false;
    binding.catalog[resource.id].positions.clear();
  }
  plan.is_complete = true;
  plan.collects_adopted = binding.catalog.find_resource(adopted_resource_name).has_value();
  Intake no_records(writer.staging().scratch(), Intake::Keeps::nothing);
  Epoch epoch(writer.ledger().store(), binding.catalog, writer.staging().scratch(),
              writer.logs_changes());
  epoch.work_out(plan, no_records, writer.link());
  writer.commit(epoch);
}

bool Graph::holds_data() const {
  Viewer viewer(manifest_.document(), options_);
  return viewer.link.has_any_vertex(viewer.manifest_schema) ||
         (viewer.ledger && viewer.link.has_any_vertex(viewer.schema()));
}

Report Graph::prepare(bool clear) {
  const auto work = [&](Writer& writer, Journal&) {
    writer.catch_up();
    if (clear) clear_graph(writer);
    writer.link().prepare(writer.bind().catalog.schema);
  };
  return with_writer(manifest_.document(), options_, "prepare", work, clear);
}

}  // namespace reknit
