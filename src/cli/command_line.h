#pragma once

namespace reknit::cli {

// Does all that the program does, and returns its exit code. It throws nothing and never exits.
// If argv[0] names a file called `ingest`, the command is `reknit ingest`.
int run_command_line(int argc, char** argv);

}  // namespace reknit::cli
