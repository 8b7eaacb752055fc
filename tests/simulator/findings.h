#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace reknit::simulator {

// Reknit broke a promise. It is no `Error`, so the engine lets it pass.
class Failure : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// How often each kind of step, fault and path has happened in this process.
inline std::map<std::string, std::uint64_t, std::less<>> times_reached;

inline void reach(std::string_view group, std::string_view name) {
  ++times_reached[std::string(group).append(": ").append(name)];
}

}  // namespace reknit::simulator
