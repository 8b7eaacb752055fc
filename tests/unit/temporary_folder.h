#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "core/hash.h"

namespace reknit {

struct TemporaryFolder {
  TemporaryFolder() { std::filesystem::create_directories(path); }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::string path = ::testing::TempDir() + "reknit-" + random_id();
};

}  // namespace reknit
