#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "targets.h"

namespace reknit::fuzz {
namespace {

// A seed that is refused would teach a fuzzer little. What once failed may be refused.
void replay(const std::string& name, bool (*target)(std::string_view)) {
  namespace fs = std::filesystem;
  int seeds = 0;
  for (const auto& file : fs::recursive_directory_iterator(fs::path(REKNIT_SEEDS) / name)) {
    if (file.is_directory()) continue;
    SCOPED_TRACE(file.path().string());
    std::ostringstream input;
    ASSERT_TRUE(input << std::ifstream(file.path(), std::ios::binary).rdbuf());
    bool is_taken = false;
    EXPECT_NO_THROW(is_taken = target(input.str()));
    if (file.path().parent_path().filename() == "failed") continue;
    EXPECT_TRUE(is_taken);
    ++seeds;
  }
  EXPECT_GT(seeds, 0) << name;
}

TEST(FuzzTargets, TakeTheirSeedsAndSurviveWhatOnceFailed) {
  replay("csv", try_csv);
  replay("json", try_json);
  replay("events", try_events);
  replay("pgoutput", try_pgoutput);
  replay("packstream", try_packstream);
  replay("interval", try_interval);
  replay("manifest", try_manifest);
  replay("property_graph", try_property_graph);
}

}  // namespace
}  // namespace reknit::fuzz
