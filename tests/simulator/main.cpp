// The deterministic simulator. tests/README.md describes it.

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "disk.h"
#include "findings.h"
#include "player.h"

namespace reknit::simulator {
namespace {

constexpr std::string_view usage =
    "usage: simulator [FIRST[..LAST]] [--sweeps] [--narrate] [--keep-going]\n"
    "  Plays the history of each seed. The first that fails is shrunk and shown.\n"
    "  --sweeps      first plays a few small histories with a fault at every moment\n"
    "  --narrate     shows each manifest, file, command and fault\n"
    "  --keep-going  names every seed that fails, and shrinks none\n";

// With this many seeds, something that never happened has been cut off by mistake.
constexpr std::uint64_t seeds_that_reach_all = 2000;
constexpr std::uint64_t plays_per_replay = 100;

std::string last_words;

void say_last_words(int signal_number) {
  std::fputs(last_words.c_str(), stderr);
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

// Empty if the history passes.
std::string failure_of(const History& history, bool narrates, bool replays = false) {
  try {
    const std::uint64_t trace = play(history, narrates);
    return replays && play(history, false) != trace ? "two plays of the history differ" : "";
  } catch (const std::exception& failure) {
    return failure.what();
  }
}

void show_shrunk(const History& history, const std::string& failure) {
  const auto kind_of = [](const std::string& text) { return text.substr(0, 20); };
  const History least = shrink(history, [&](const History& smaller) {
    return kind_of(failure_of(smaller, false)) == kind_of(failure);
  });
  fmt::print("\nShrunk from {} steps to {}:\n\n", history.steps.size(), least.steps.size());
  fmt::print("\n{}\n", failure_of(least, true));
}

// Returns whether all was reached.
bool show_what_was_reached() {
  for (const std::string_view name : step_names) times_reached[fmt::format("step: {}", name)];
  for (const std::string_view name : fault_names) times_reached[fmt::format("fault: {}", name)];
  for (const char* name :
       {"path: ingested file", "path: spilled sorter", "path: later chunk", "path: background job",
        "path: line of the change feed", "path: refused run", "recovery: resuming",
        "recovery: finishing epoch", "recovery: adopting", "recovery: behind the ledger",
        "recovery: back to the restored"}) {
    times_reached[name];
  }
  bool is_all_reached = true;
  for (const auto& [name, times] : times_reached) {
    fmt::print("{:>10}  {}\n", times, name);
    is_all_reached = is_all_reached && times > 0;
  }
  return is_all_reached;
}

struct Request {
  std::uint64_t first_seed = 1;
  std::uint64_t last_seed = 0;
  bool sweeps = false;
  bool narrates = false;
  bool keeps_going = false;
};

std::optional<Request> request_in(const std::vector<std::string>& words) {
  Request request;
  for (const std::string& word : words) {
    bool* const flag = word == "--sweeps"       ? &request.sweeps
                       : word == "--narrate"    ? &request.narrates
                       : word == "--keep-going" ? &request.keeps_going
                                                : nullptr;
    if (flag != nullptr) {
      *flag = true;
      continue;
    }
    if (word.find_first_not_of("0123456789.") != std::string::npos) return std::nullopt;
    request.first_seed = std::strtoull(word.c_str(), nullptr, 10);
    request.last_seed = std::strtoull(word.c_str() + (word.rfind('.') + 1), nullptr, 10);
  }
  if (request.last_seed < request.first_seed && !request.sweeps) return std::nullopt;
  return request;
}

bool play_all(const Request& request) {
  std::uint64_t played = 0;
  std::uint64_t failures = 0;
  const auto goes_on = [&] { return failures == 0 || request.keeps_going; };
  const auto judge = [&](const std::string& name, const History& history) {
    if (!goes_on()) return;
    last_words = fmt::format("{} was under way\n", name);
    const std::string failure =
        failure_of(history, request.narrates, ++played % plays_per_replay == 0);
    if (failure.empty()) return;
    ++failures;
    fmt::print("{} fails: {}\n", name, failure);
    std::fflush(stdout);
    if (!request.keeps_going) show_shrunk(history, failure);
  };
  if (request.sweeps) for_each_swept_history(judge);
  std::uint64_t seed = request.first_seed;
  for (; seed <= request.last_seed && goes_on(); ++seed)
    judge(fmt::format("seed {}", seed), draw_history(seed));
  if (!goes_on()) return false;

  const bool is_all_reached = show_what_was_reached();
  fmt::print("{} histories, of which {} failed, in {:.1f} s of processor time\n", played, failures,
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  if (is_all_reached || seed - request.first_seed < seeds_that_reach_all) return failures == 0;
  fmt::print("something above never happened\n");
  return false;
}

int simulate(const std::vector<std::string>& words) {
  const std::optional<Request> request = request_in(words);
  if (!request) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  std::string folder = "/dev/shm/reknit-simulator-XXXXXX";  // Disk needs tmpfs.
  if (::mkdtemp(folder.data()) == nullptr || ::chdir(folder.c_str()) != 0) {
    std::perror("cannot make a folder in /dev/shm");
    return 2;
  }
  ::setenv("TMPDIR", folder.c_str(), 1);
  for (const int signal_number : {SIGSEGV, SIGABRT, SIGINT, SIGTERM})
    std::signal(signal_number, say_last_words);
  // Each command takes and frees megabytes that it hardly touches.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);

  const bool has_passed = play_all(*request);
  remove_folder(folder);
  return has_passed ? 0 : 1;
}

}  // namespace
}  // namespace reknit::simulator

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  return reknit::simulator::simulate({words + 1, words + count});
}
