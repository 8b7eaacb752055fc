#include "run/follow/monitor.h"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>

#include "reknit/error.h"

namespace reknit::follow {
namespace {

constexpr std::chrono::seconds rate_window{5};

std::string as_label(std::string_view text) {
  std::string label;
  for (const char letter : text) {
    if (letter == '\\' || letter == '"' || letter == '\n') label.push_back('\\');
    label.push_back(letter == '\n' ? 'n' : letter);
  }
  return label;
}

std::string exposition_of(const FollowStatus& status, bool is_streaming) {
  std::string text;
  std::string_view name;
  const auto begin = [&](std::string_view metric, std::string_view help) {
    name = metric;
    text += fmt::format("# HELP reknit_{0} {1}\n# TYPE reknit_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto add = [&](auto value, const std::string& labels = {}) {
    text += fmt::format("reknit_{}{} {}\n", name, labels, value);
  };
  begin("records_total", "Records read, by outcome.");
  for (std::size_t index = 0; index < outcome_names.size(); ++index) {
    add(status.counts.records.by_outcome.at(index),
        fmt::format(R"({{outcome="{}"}})", outcome_names.at(index)));
  }
  for (const auto& [metric, changes] : {std::pair("vertices_total", status.counts.vertices),
                                        std::pair("edges_total", status.counts.edges)}) {
    begin(metric, "Changes to the graph.");
    add(changes.created, R"({change="created"})");
    add(changes.updated, R"({change="updated"})");
    add(changes.deleted, R"({change="deleted"})");
  }
  begin("events_per_second", "Records read each second, over the last few.");
  add(status.events_per_second);
  begin("lag_seconds", "Age of the oldest committed change that the graph does not show.");
  add(status.lag_seconds);
  begin("streaming", "1 while events are being read. Otherwise the lag is not known.");
  add(is_streaming ? 1 : 0);
  begin("waiting_events", "Events that wait for the rest of their transactions.");
  add(status.waiting_events);
  begin("epoch", "The ledger's epoch.");
  add(status.epoch);
  begin("position_info", "The position in the source up to which the graph is current.");
  add(1, fmt::format(R"({{position="{}"}})", as_label(status.position)));
  return text;
}

}  // namespace

Monitor::Monitor(const std::string& address) {
  totals_.emplace_back(Clock::now(), 0);
  if (address.empty()) return;
  const std::size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  std::uint16_t port = 0;
  const char* const end = address.data() + address.size();
  if (colon == std::string::npos || host.empty() ||
      std::from_chars(address.data() + colon + 1, end, port).ptr != end || port == 0) {
    throw Error(ErrorKind::manifest, "--metrics needs a host and a port",
                "write it as in 127.0.0.1:9187, or 0.0.0.0:9187 for all interfaces");
  }
  server_ = std::make_unique<httplib::Server>();
  // By default, a second server could share the port unnoticed.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server_->set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_payload_max_length(0);
  server_->Get("/(metrics)?", [this](const httplib::Request&, httplib::Response& response) {
    response.set_content(exposition_of(status(), is_streaming_),
                         "text/plain; version=0.0.4; charset=utf-8");
  });
  if (!server_->bind_to_port(host, port)) {
    throw Error(ErrorKind::manifest, fmt::format("cannot serve metrics at {}", address),
                "name an address of this machine, and a port that is free");
  }
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  // It cannot be stopped before it runs.
  while (!server_->is_running()) std::this_thread::yield();
}

Monitor::~Monitor() {
  if (!thread_.joinable()) return;
  server_->stop();
  thread_.join();
}

void Monitor::update(FollowStatus status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
  const Clock::time_point now = Clock::now();
  if (now > totals_.back().first + std::chrono::seconds(1))
    totals_.emplace_back(now, status_.counts.records.read());
  while (totals_.size() > 1 && now > totals_[1].first + rate_window) totals_.pop_front();
}

void Monitor::set_behind_since(std::uint64_t milliseconds_since_1970) {
  const std::lock_guard lock(mutex_);
  behind_since_ms_ = milliseconds_since_1970;
}

FollowStatus Monitor::status() const {
  using Seconds = std::chrono::duration<double>;
  const std::lock_guard lock(mutex_);
  FollowStatus status = status_;
  const auto& [since, total] = totals_.front();
  status.events_per_second = static_cast<double>(status.counts.records.read() - total) /
                             std::max(Seconds(Clock::now() - since).count(), 1e-3);
  const Seconds now = std::chrono::system_clock::now().time_since_epoch();
  if (behind_since_ms_ != 0)
    status.lag_seconds = std::max(0.0, now.count() - static_cast<double>(behind_since_ms_) / 1000);
  return status;
}

}  // namespace reknit::follow
