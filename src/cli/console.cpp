#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/text.h"
#include "reknit/error.h"

namespace reknit::cli {
namespace {

constexpr std::chrono::milliseconds redraw_interval{100};
constexpr std::chrono::seconds log_interval{10};
constexpr int bar_width = 24;

std::string amount(double count, Observer::Unit unit) {
  return unit == Observer::Unit::bytes ? fmt::format("{:.1f} MB", count / 1e6)
                                       : grouped(static_cast<std::uint64_t>(count)) + " rows";
}

void write(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

}  // namespace

Console::Console(bool is_quiet) : is_quiet_(is_quiet), is_terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::progress(std::string_view stage, std::uint64_t done, std::uint64_t total, Unit unit) {
  if (is_quiet_ || !is_terminal_) return;
  const Clock::time_point now = Clock::now();
  if (stage != stage_) {
    stage_ = stage;
    stage_start_ = now;
  } else if (now - last_drawn_ < redraw_interval) {
    return;
  }
  last_drawn_ = now;

  std::string line = fmt::format("{:<8}", stage);
  const double seconds = std::chrono::duration<double>(now - stage_start_).count();
  const double rate = seconds > 0 ? static_cast<double>(done) / seconds : 0;
  if (rate > 0 && total > 0) {
    const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    line +=
        fmt::format("[{:<{}}] {:3.0f}%  {}/s  {} left",
                    std::string(static_cast<std::size_t>(share * bar_width), '#'), bar_width,
                    share * 100, amount(rate, unit), length_of_time(seconds * (1 - share) / share));
  } else if (rate > 0) {
    line += fmt::format("{}  {}/s", amount(static_cast<double>(done), unit), amount(rate, unit));
  }
  draw_bar(std::move(line));
}

void Console::following(const FollowStatus& status) {
  if (is_quiet_) return;
  std::string line =
      fmt::format("at {}; epoch {}, {} events/s, lag {}",
                  status.position.empty() ? "the start" : status.position, status.epoch,
                  grouped(static_cast<std::uint64_t>(status.events_per_second)),
                  length_of_time(status.lag_seconds));
  if (status.waiting_events > 0)
    line += fmt::format(", {} waiting", grouped(status.waiting_events));
  if (is_terminal_) return draw_bar(printable(line, false));
  const Clock::time_point now = Clock::now();
  if (line == last_status_ || (!last_status_.empty() && now < last_drawn_ + log_interval)) return;
  last_drawn_ = now;
  tell(last_status_ = line);
}

void Console::draw_bar(std::string line) {
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line.resize(std::min<std::size_t>(line.size(), window.ws_col - 1));
  }
  write(stderr, "\r" + line + "\033[K");
  shows_bar_ = true;
}

void Console::clear_bar() {
  if (shows_bar_) write(stderr, "\r\033[K");
  shows_bar_ = false;
}

void Console::tell(std::string_view text) {
  clear_bar();
  std::fflush(stdout);
  write(stderr, printable(text, true) + "\n");
}

void Console::say(std::string_view text) {
  if (!is_quiet_) tell(text);
}

void Console::result(std::string_view line) {
  clear_bar();
  write(stdout, line);
  write(stdout, "\n");
}

void Console::flush() {
  clear_bar();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error(ErrorKind::target, "cannot write to standard output");
  }
}

std::string printable(std::string_view text, bool keeps_newlines) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if ((code >= ' ' && code != 0x7f) || (letter == '\n' && keeps_newlines)) {
      shown.push_back(letter);
    } else {
      shown += fmt::format("\\x{:02x}", code);
    }
  }
  return shown;
}

std::vector<std::string> lines_of(const std::vector<PlannedChange>& plan) {
  std::vector<std::string> lines;
  for (const PlannedChange& planned : plan) {
    lines.push_back(fmt::format("{}: {} to be {}", planned.type, grouped(planned.count),
                                name_of(planned.change)));
    const char sign = std::string_view("+~-").at(static_cast<std::size_t>(planned.change));
    for (const std::string& example : planned.examples)
      lines.push_back(fmt::format("  {} {}", sign, example));
    if (planned.count > planned.examples.size()) lines.emplace_back("    ...");
  }
  return lines;
}

std::string summary_of(const Report& report) {
  std::string text;
  if (!report.resources.empty()) {
    text = fmt::format("records   {} read", grouped(report.records.read()));
    std::string_view separator = ": ";
    for (std::size_t index = outcome_names.size(); index-- > 0;) {
      const std::uint64_t count = report.records.by_outcome.at(index);
      if (count == 0) continue;
      text += fmt::format("{}{} {}", separator, grouped(count), outcome_names.at(index));
      separator = ", ";
    }
    text += "\n";
  }
  constexpr std::string_view row = "{:<8}{:>12}{:>12}{:>12}\n";
  text += fmt::format(row, "", "created", "updated", "deleted");
  for (const auto& [name, counts] :
       {std::pair{"vertices", report.vertices}, {"edges", report.edges}}) {
    text += fmt::format(row, name, grouped(counts.created), grouped(counts.updated),
                        grouped(counts.deleted));
  }
  if (report.key_only_vertices > 0) {
    text += fmt::format("key-only vertices among those created: {}\n",
                        grouped(report.key_only_vertices));
  }
  const std::string time = length_of_time(report.seconds.back().second);
  if (report.plan) return text + "a plan only, so nothing was written; " + time;
  text += fmt::format("epoch {}, {}", report.epoch, time);
  if (report.records.rejected() + report.records[Outcome::deferred] >
      report.unrouted[Outcome::deferred]) {
    text += "; `reknit rejects` lists what is left out";
  }
  return text;
}

}  // namespace reknit::cli
