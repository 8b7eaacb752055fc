#pragma once

#include <string>

namespace CLI {
class App;
}

namespace reknit::cli {

// Adds the commands that describe the program itself. The one that is chosen fills `printout`.
void add_reference_commands(CLI::App& program, std::string& printout);

}  // namespace reknit::cli
