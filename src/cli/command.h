#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reknit/explanation.h"
#include "reknit/export.h"
#include "reknit/infer.h"
#include "reknit/options.h"

namespace reknit::cli {

// What the command line asks for.
struct Command {
  std::string program;  // As it was typed.
  std::string name;
  std::string printout;  // All that a command such as `manual` has to print.
  std::string manifest;
  Options options;
  RunOptions run;
  FollowOptions follow;
  ExportOptions export_options;
  InferOptions infer;
  std::vector<std::string> sources;
  bool force = false;
  std::string db_config_path;
  std::vector<std::string> patch_paths;

  std::string report_path;
  std::string output_path;
  bool json = false;
  bool quiet = false;

  std::string type;
  std::vector<std::string> keys;
  std::string keys_path;
  int digits = 0;
  bool erase = false;
  WhyOptions why;
  std::string backup_path;
  bool retry = false;
  bool show_values = false;
  bool repair = false;
  bool show_queries = false;
  std::string records_path;
  RejectFilter filter;
};

// Nothing if it only asked for help or the version, which is then printed.
// Throws a `manifest` error for a line that makes no sense.
std::optional<Command> parse_command(int argc, char** argv);

}  // namespace reknit::cli
