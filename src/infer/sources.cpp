#include "infer/sources.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "core/lists.h"
#include "core/text.h"
#include "infer/names.h"
#include "infer/survey.h"
#include "reknit/error.h"
#include "source/table/database.h"

namespace reknit::infer {
namespace {

namespace fs = std::filesystem;

bool is_sqlite_file(const std::string& path) {
  constexpr std::string_view magic("SQLite format 3\0", 16);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::string start(magic.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), magic.size());
  return start == magic;
}

[[noreturn]] void refuse_source(const std::string& source, std::size_t number) {
  const std::string hint =
      "give a file, a folder, postgresql://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE or "
      "sqlite:PATH";
  // It may be a URL, or libpq's list of settings, and hold a password.
  if (source.find_first_of(":@=") != std::string::npos) {
    throw Error(
        ErrorKind::manifest,
        fmt::format("source {} is no file, and no URL of a database that Reknit reads", number),
        hint);
  }
  throw Error(ErrorKind::manifest, fmt::format("there is no file or folder '{}'", source), hint);
}

DatabaseSource database_source(const std::string& url, const std::string& proxy) {
  DatabaseSource source{{proxy, {url}}, {.proxy = proxy, .url = url}};
  if (scheme_of(url) == "sqlite") {
    source.file = tables::database_identity(source.connection);
    return source;
  }
  const ConnectionUrl parts = split_url(source.connection);
  const std::size_t start = parts.scheme.size() + std::size("://") - 1;
  const std::size_t at = url.rfind('@');
  const std::string login = at == std::string::npos ? "" : url.substr(start, at - start);
  const std::string user = login.substr(0, login.find(':'));
  bool has_password = login.size() > user.size() + 1;

  std::string& shown = source.for_runs.url = parts.printable();
  if (!user.empty()) shown.insert(start, user + "@");
  char mark = '?';
  for (std::string_view rest = parts.query; !rest.empty();) {
    const std::string_view option = rest.substr(0, rest.find('&'));
    rest.remove_prefix(std::min(option.size() + 1, rest.size()));
    const std::string key = percent_decoded(option.substr(0, option.find('=')), source.connection);
    has_password = has_password || key == "password";
    if (key == "password") continue;
    const bool is_secret =
        key.ends_with("password") || key.ends_with("secret") || key.starts_with("scram_");
    shown.append(1, std::exchange(mark, '&'))
        .append(is_secret ? key + "=..." : std::string(option));
  }
  if (has_password) source.for_runs.password_variable = source.connection.variable_for("password");
  return source;
}

std::string database_name(const std::string& url) {
  const bool is_file = scheme_of(url) == "sqlite";
  const fs::path path = is_file ? url.substr(url.find(':') + 1) : split_url({"", {url}}).path;
  const std::string name = joined(words_of(path.stem().string()), "_");
  return is_plain_name(name) ? name : "database";
}

}  // namespace

Sources sort_sources(const std::vector<std::string>& given) {
  if (given.empty()) throw Error(ErrorKind::manifest, "no source was given");
  Sources sources;
  Words urls;
  for (std::size_t at = 0; at < given.size(); ++at) {
    const std::string& source = given[at];
    std::error_code ignored;
    if (is_among(scheme_of(source), tables::database_connections.schemes)) {
      if (!is_among(source, urls)) urls.push_back(source);
    } else if (is_sqlite_file(source)) {
      urls.push_back("sqlite:" + source);
    } else if (fs::exists(source, ignored)) {
      sources.files.push_back(source);
    } else {
      refuse_source(source, at + 1);
    }
  }
  NamePool proxies;
  for (const std::string& url : urls) {
    sources.databases.push_back(
        database_source(url, urls.size() == 1 ? "" : proxies.take(database_name(url))));
  }
  return sources;
}

}  // namespace reknit::infer
