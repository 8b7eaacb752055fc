#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "core/hash.h"
#include "reknit/error.h"
#include "source/file/file_source.h"

namespace reknit {

using Lines = std::vector<std::string>;

inline std::string show(const Node& node) {
  switch (node.kind) {
    case NodeKind::null:
      return "null";
    case NodeKind::boolean:
      return node.integer != 0 ? "true" : "false";
    case NodeKind::integer:
      return std::to_string(node.integer);
    case NodeKind::real:
      return fmt::format("real({})", node.real);
    case NodeKind::huge_number:
      return fmt::format("huge({})", node.text);
    case NodeKind::text:
      return fmt::format("<{}>", node.text);
    default:
      break;
  }
  std::string content;
  for (const Node* child = node.first_child(); child != node.next(); child = child->next()) {
    if (!content.empty()) content += ' ';
    if (node.has_fields()) content.append(child->name).append("=");
    content += show(*child);
  }
  return node.has_fields() ? "{" + content + "}" : "[" + content + "]";
}

// All that a source gave.
struct Reading final : RecordSink {
  void accept(const Record& record) override {
    records.push_back(show(*record.root));
    lines.push_back(record.line);
    decimal = record.decimal;
  }
  void reject(std::uint64_t line, const Rejection& rejection) override {
    rejects.push_back(fmt::format("{}: {}", line, rejection.reason));
  }

  Lines records;
  std::vector<std::uint64_t> lines;
  Lines rejects;
  Lines warnings;
  std::string error;
  char decimal = 0;
  std::size_t blocks = 0;
};

inline testing::AssertionResult says(const std::string& message, const Lines& parts) {
  for (const std::string& part : parts) {
    if (message.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "'" << part << "' is not in '" << message << "'";
    }
  }
  return testing::AssertionSuccess();
}

// Each message has the part in its place.
inline testing::AssertionResult say(const Lines& messages, const Lines& parts) {
  if (messages.size() != parts.size()) {
    return testing::AssertionFailure() << testing::PrintToString(messages);
  }
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (auto result = says(messages[at], {parts[at]}); !result) return result;
  }
  return testing::AssertionSuccess();
}

class FileTest : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string write(const std::string& name, const std::string& content) const {
    std::string path = folder + "/" + name;
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }

  Reading read_path(const std::string& path, const FileOptions& options = {}) const {
    Reading reading;
    try {
      const auto source = open_files({path}, options, fields, [&](const std::string& message) {
        reading.warnings.push_back(message);
      });
      for (; const auto block = source->next_block(); ++reading.blocks) block->parse(reading);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::source);
      reading.error = error.what();
    }
    return reading;
  }

  Reading read(const std::string& name, const std::string& content,
               const FileOptions& options = {}) const {
    return read_path(write(name, content), options);
  }

  // The records of a file in which nothing is wrong.
  Lines records_of(const std::string& name, const std::string& content,
                   const FileOptions& options = {}) const {
    const Reading reading = read(name, content, options);
    EXPECT_EQ(reading.error, "");
    EXPECT_EQ(reading.rejects, Lines());
    EXPECT_EQ(reading.warnings, Lines());
    return reading.records;
  }

  std::string folder = testing::TempDir() + "reknit-" + random_id();
  MappedFields fields{.keys = {"id"}, .expected = {"name"}};
};

}  // namespace reknit
