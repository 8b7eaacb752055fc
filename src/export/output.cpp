#include "export/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "core/hash.h"
#include "reknit/error.h"

namespace reknit::exporting {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& path,
                       const std::error_code& cause = {errno, std::generic_category()}) {
  throw Error(ErrorKind::target, fmt::format("cannot write {}: {}", path, cause.message()),
              "export into a folder that exists, is writable and has free space");
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), stream_(std::fopen(path_.c_str(), "wb")) {
  if (stream_ == nullptr) fail(path_);
}

OutputFile::~OutputFile() {
  std::fclose(stream_);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail(path_);
}

void OutputFile::finish() {
  if (std::fflush(stream_) != 0 || ::fdatasync(fileno(stream_)) != 0) fail(path_);
}

void make_output_folder(const std::string& path) {
  std::error_code error;
  fs::create_directory(path, error);
  if (error) fail(path, error);
}

Destination::Destination(const std::string& path, const Format& format) : format_(format) {
  if (path.empty()) throw Error(ErrorKind::manifest, "the export needs a path to write to");
  std::error_code error;
  // Following links keeps them, and puts the draft on the disk that they lead to.
  fs::path place = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(path, error);
  if (!place.has_filename()) place = place.parent_path();
  path_ = place.string();
  check_replaceable();
  work_folder_ = (place.parent_path() / (".reknit-export-" + random_id())).string();
  fs::create_directory(work_folder_, error);
  if (error) fail(path, error);
}

Destination::~Destination() {
  std::error_code ignored;
  fs::remove_all(work_folder_, ignored);
}

void Destination::check_replaceable() const {
  std::error_code ignored;
  if (!fs::exists(path_, ignored) || format_.is_export(path_)) return;
  throw Error(ErrorKind::manifest,
              fmt::format("{} holds something other than a {} export", path_, format_.name()),
              "name a new path, or move that away");
}

void Destination::publish() {
  check_replaceable();
  // A rename replaces a file, but not a folder that holds files.
  const std::string earlier = work_folder_ + "/old";
  std::error_code error;
  std::error_code ignored;
  if (fs::is_directory(path_, ignored)) fs::rename(path_, earlier, error);
  if (!error) fs::rename(draft_path(), path_, error);
  if (!error) return;
  fs::rename(earlier, path_, ignored);
  fail(path_, error);
}

}  // namespace reknit::exporting
