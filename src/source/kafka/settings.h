#pragma once

#include <chrono>
#include <map>
#include <string>

#include "core/connection.h"

// Both throw a `manifest` error that quotes no setting.
namespace reknit {

// The connection's address, login and TLS, as librdkafka's properties.
std::map<std::string, std::string> kafka_settings(const Connection& connection);
std::chrono::milliseconds kafka_timeout(const Connection& connection);

}  // namespace reknit
