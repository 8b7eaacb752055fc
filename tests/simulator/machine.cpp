#include "machine.h"

#include <algorithm>
#include <cerrno>

#include "findings.h"

namespace reknit::simulator {
namespace {

bool is_crash(const Fault& fault) {
  return fault.kind == FaultKind::kill || fault.kind == FaultKind::power_cut;
}

bool needs_write(const Fault& fault) {
  return fault.kind == FaultKind::late_write || fault.kind == FaultKind::cut_write ||
         fault.kind == FaultKind::refused_element;
}

}  // namespace

Machine* Machine::running = nullptr;

void Machine::start(std::vector<Fault> faults) {
  waiting_ = std::move(faults);
  struck_.clear();
  passed_ = {};
  running = this;
}

void Machine::stop() {
  running = nullptr;
  for (const Fault& fault : struck_) reach("fault", name_in(fault_names, fault.kind));
  const auto late = std::ranges::find(waiting_, FaultKind::power_cut, &Fault::kind);
  if (!is_down() && late != waiting_.end()) {
    reach("fault", "power cut after a command");
    crash(struck_.emplace_back(*late));
  }
  if (is_down() && crash_->kind == FaultKind::power_cut) {
    Dice dice(crash_->seed);
    disk_.cut_power(dice);
  }
  crash_.reset();
  for (const int count : passed_) trace_ = Dice(trace_ + count).next();
}

std::optional<Fault> Machine::pass(Site site, bool is_write) {
  const int passed = passed_.at(static_cast<std::size_t>(site))++;
  const auto due = std::ranges::find_if(waiting_, [&](const Fault& fault) {
    return fault.site == site && fault.delay <= passed && (is_write || !needs_write(fault));
  });
  if (due == waiting_.end()) return std::nullopt;
  const Fault fault = struck_.emplace_back(*due);
  waiting_.erase(due);
  return fault;
}

void Machine::crash(const Fault& fault) {
  if (is_crash(fault)) crash_ = fault;
}

bool Machine::was_struck_by(FaultKind kind) const {
  return std::ranges::count(struck_, kind, &Fault::kind) > 0;
}

int Machine::use_disk(bool needs_room) {
  if (is_down()) return EIO;
  if (const auto fault = pass(Site::disk)) crash(*fault);
  return is_down() ? EIO : needs_room && was_struck_by(FaultKind::full_disk) ? ENOSPC : 0;
}

int Machine::write(std::size_t& size) {
  const std::size_t earlier_faults = struck_.size();
  const int error = use_disk(true);
  if (error == 0) return 0;
  const bool is_torn = struck_.size() > earlier_faults;
  size = is_torn ? size * std::min(100, Dice(struck_.back().seed).below(130)) / 100 : 0;
  return error;
}

int Machine::change_names(bool needs_room) {
  return use_disk(needs_room);
}

int Machine::sync(int descriptor) {
  const int error = use_disk(true);
  if (error == 0 && may_lose_power_) disk_.sync(descriptor);
  return error;
}

}  // namespace reknit::simulator
