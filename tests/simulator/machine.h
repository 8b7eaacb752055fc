#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "disk.h"
#include "history.h"

namespace reknit::simulator {

// What a command runs on. It counts each write, call and line, and lets the faults strike.
//
// A crash does not end the process. From then on nothing can be changed, so the command fails, and
// the disk stays as it was at that moment.
class Machine {
 public:
  static constexpr const char* folder = "disk";
  // Null between commands.
  static Machine* running;

  // Noting what is synced takes time, and only a power cut needs it.
  explicit Machine(bool may_lose_power) : may_lose_power_(may_lose_power) {}

  void start(std::vector<Fault> faults);
  // Lets a crash that is still to come strike, and gets the machine going again.
  void stop();

  // The fault that is due, if any. One that strikes only a write waits for one.
  std::optional<Fault> pass(Site site, bool is_write = true);
  void crash(const Fault& fault);
  bool is_down() const { return crash_.has_value(); }
  bool was_struck_by(FaultKind kind) const;
  const std::vector<Fault>& struck() const { return struck_; }

  // These return 0 or the number of an error. A write that fails may leave some of its bytes.
  int write(std::size_t& size);
  int change_names(bool needs_room);
  int sync(int descriptor);
  void sync_all() { disk_.sync_all(); }

  // Differs if two plays of a history do.
  std::uint64_t trace() const { return trace_; }

 private:
  int use_disk(bool needs_room);

  bool may_lose_power_;
  Disk disk_{folder};
  std::vector<Fault> waiting_;
  std::vector<Fault> struck_;
  std::array<int, 3> passed_{};  // By site.
  std::optional<Fault> crash_;
  std::uint64_t trace_ = 0;
};

}  // namespace reknit::simulator
