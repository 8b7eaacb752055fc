#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "export/format.h"

namespace reknit::exporting {

// A new file that other users may read, as the umask allows: an importer often runs as one.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  // Returns once all that was written is on the disk.
  void finish();

 private:
  std::string path_;
  std::FILE* stream_;
};

void make_output_folder(const std::string& path);

// The path that the user named. An export is drafted beside it and then takes its place.
class Destination {
 public:
  // Throws a `manifest` error if the path holds anything but an earlier export.
  Destination(const std::string& path, const Format& format);
  ~Destination();
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  std::string draft_path() const { return work_folder_ + "/new"; }
  void publish();

 private:
  void check_replaceable() const;

  const Format& format_;
  std::string path_;
  std::string work_folder_;
};

}  // namespace reknit::exporting
