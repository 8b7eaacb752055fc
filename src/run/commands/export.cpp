#include "export/output.h"
#include "export/snapshot.h"
#include "reknit/graph.h"
#include "run/viewer.h"

namespace reknit {

ExportSummary Graph::export_to(const std::string& path, const ExportOptions& how) const {
  const std::unique_ptr<exporting::Format> format = exporting::make_format(how.format);
  exporting::Destination destination(path, *format);
  Viewer viewer(manifest_.document(), options_);

  viewer.journal.begin("scan");
  std::optional<exporting::Snapshot> snapshot;
  viewer.link.scan(
      viewer.schema(),
      [&] {
        snapshot.emplace(viewer.schema(), viewer.staging.scratch(), *format, how.skips_unfit);
      },
      [&](std::string_view element, const NamedValues& properties) {
        snapshot->add(element, properties);
      });
  for (const std::string& skipped : snapshot->check()) viewer.journal.warn("left out " + skipped);
  ExportSummary summary = snapshot->summary();
  if (summary.vertices == 0) viewer.journal.warn(viewer.place.target_name + " holds no vertices");

  viewer.journal.begin("write");
  format->write(*snapshot, destination.draft_path());
  destination.publish();
  return summary;
}

}  // namespace reknit
