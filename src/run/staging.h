#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/sorter.h"
#include "reknit/options.h"

namespace reknit {

// A writer's scratch folder. It outlives a run that is stopped, so that the same command need not
// read its sources again.
class Staging {
 public:
  Staging(std::string folder, std::size_t memory_limit_bytes);
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  Scratch& scratch() { return scratch_; }

  struct Leftovers {
    std::optional<std::string> work;  // What a stopped run with the same stamp saved.
    bool were_discarded = false;      // A stopped run had another stamp.
  };
  // The stamp covers all that the work depends on. An empty one matches none.
  Leftovers begin(const std::string& stamp);
  void save(std::string_view work);
  // The run is over, so its work need not be kept.
  void finish() { holds_work_ = false; }

 private:
  std::string folder_;
  Scratch scratch_;
  std::string stamp_;
  bool holds_work_ = false;
};

// A scratch folder for a command that holds no lock, since the writer clears the one that it has.
std::string private_folder(const Options& options);

}  // namespace reknit
