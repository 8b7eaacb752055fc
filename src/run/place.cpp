#include "run/place.h"

#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "core/hash.h"
#include "core/surroundings.h"
#include "target/address.h"
#include "target/falkordb/falkordb_target.h"
#include "target/neo4j/neo4j_target.h"
#include "target/sqlite/sqlite_target.h"

namespace reknit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view sqlite_scheme = "sqlite:";

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

// Readable, and still different for each address.
std::string folder_name_for(std::string address) {
  constexpr std::size_t readable_size = 48;
  const std::string hash = to_hex(bytes_of(digest_of(address))).substr(0, 8);
  for (char& letter : address) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) letter = '-';
  }
  return address.substr(0, readable_size) + "-" + hash;
}

}  // namespace

Place::Place(const ManifestDocument& manifest, const Options& options) {
  const fs::path folder = manifest.folder;
  std::string url = options.target;
  if (const char* variable = std::getenv("REKNIT_TARGET"); url.empty() && variable != nullptr) {
    url = variable;
  }
  if (url.empty()) {
    url =
        std::string(sqlite_scheme) + (folder / (manifest.name + ".db")).lexically_normal().string();
  }

  std::string address;
  if (url.starts_with(sqlite_scheme) && url.size() > sqlite_scheme.size()) {
    std::string path = url.substr(sqlite_scheme.size());
    if (path.starts_with("//")) path.erase(0, 2);
    // Relative to the manifest, so that a project can move with its graph and its ledger.
    address = resolved(path).lexically_relative(resolved(folder)).string();
    target_name = path;
    target = open_sqlite(path, options.memory_limit_bytes / 4);
  } else if (is_server_url(url)) {
    const ServerAddress server = parse_server_address(url, manifest.target_namespace);
    address = target_name = server.printable();
    target = server.scheme == ServerScheme::falkordb ? open_falkordb(server) : open_neo4j(server);
  } else {
    throw Error(ErrorKind::manifest, "the target is not an address that Reknit knows",
                "write sqlite:PATH, bolt://HOST, neo4j://HOST or falkordb://HOST/GRAPH");
  }

  if (surroundings().open_target) target = surroundings().open_target();
  state_dir = options.state_dir.empty()
                  ? (folder / ".reknit" / folder_name_for(address)).lexically_normal().string()
                  : options.state_dir;
  staging_dir = options.staging_dir.empty()
                    ? state_dir + "/staging"
                    : options.staging_dir + "/reknit-" +
                          to_hex(bytes_of(digest_of(resolved(state_dir).string()))).substr(0, 16);
}

}  // namespace reknit
