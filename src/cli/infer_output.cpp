#include "cli/infer_output.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json.h"
#include "core/text.h"

namespace reknit::cli {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return is_plain_in_url(letter) || std::string_view("/:@=%,+").find(letter) != std::string::npos;
  };
  if (!word.starts_with('~') && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string with_commas(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + text;
  return list;
}

Value list_value(const std::vector<std::string>& texts) {
  Value list{.kind = ValueKind::list};
  for (const std::string& text : texts)
    list.items.push_back({.kind = ValueKind::text, .text = text});
  return list;
}

std::vector<std::string> password_variables(const InferredManifest& inferred) {
  std::vector<std::string> variables;
  for (const InferredConnection& connection : inferred.connections) {
    if (!connection.password_variable.empty()) variables.push_back(connection.password_variable);
  }
  return variables;
}

}  // namespace

std::string next_command(const std::string& program, const std::string& manifest_path,
                         const InferredManifest& inferred) {
  std::string command = shell_word(program) + " load " +
                        shell_word((manifest_path.starts_with('-') ? "./" : "") + manifest_path);
  for (const auto& [proxy, url, password_variable] : inferred.connections) {
    command +=
        " --connection " + shell_word(proxy.empty() ? url : fmt::format("{}={}", proxy, url));
  }
  return command;
}

std::string summary_of(const InferredManifest& inferred, const std::string& manifest_path,
                       const std::string& command) {
  std::size_t width = 0;
  for (const InferredResource& resource : inferred.resources) {
    width = std::max(width, resource.name.size());
  }
  std::string text;
  for (const InferredResource& resource : inferred.resources) {
    std::vector<std::string> lines = resource.edges;
    if (!resource.vertex.empty()) {
      lines.insert(lines.begin(),
                   fmt::format("{} ({})", resource.vertex,
                               resource.key.empty() ? "no key" : with_commas(resource.key)));
    }
    if (resource.records) lines[0] += ", " + counted(*resource.records, "record");
    for (const std::string& line : lines) {
      text +=
          fmt::format("{:<{}}  {}\n", &line == &lines.front() ? resource.name : "", width, line);
    }
  }
  const std::vector<std::string> variables = password_variables(inferred);
  const std::string first =
      variables.empty()
          ? ""
          : fmt::format(" put the {} in {}, and", variables.size() == 1 ? "password" : "passwords",
                        with_commas(variables));
  return fmt::format("{}\nwrote {}: {}\nto load the graph,{} run:\n  {}", text, manifest_path,
                     inferred.summary, first, command);
}

std::string json_of(const InferredManifest& inferred, const std::string& command) {
  std::string resources;
  for (const InferredResource& resource : inferred.resources) {
    JsonObject object(resources.empty() ? resources : resources += ",");
    object.text("name", resource.name);
    if (resource.records) object.number("records", *resource.records);
    if (!resource.vertex.empty()) object.text("vertex", resource.vertex);
    put_json_value(object.field("key"), list_value(resource.key));
    put_json_value(object.field("edges"), list_value(resource.edges));
    object.close();
  }
  std::string json;
  JsonObject object(json);
  object.field("resources") += "[" + resources + "]";
  put_json_value(object.field("password_variables"), list_value(password_variables(inferred)));
  object.text("next_command", command).close();
  return json;
}

}  // namespace reknit::cli
