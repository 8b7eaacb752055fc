#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include <cstdlib>
#include <thread>

#include "core/limits.h"
#include "source/reading.h"

namespace reknit {
namespace {

using namespace std::string_literals;
using Files = FileTest;

std::string gzip(std::string text) {
  z_stream state{};
  deflateInit2(&state, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&state, text.size()), '\0');
  state.next_in = reinterpret_cast<Bytef*>(text.data());
  state.avail_in = text.size();
  state.next_out = reinterpret_cast<Bytef*>(packed.data());
  state.avail_out = packed.size();
  deflate(&state, Z_FINISH);
  packed.resize(state.total_out);
  deflateEnd(&state);
  return packed;
}

std::string zstd(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

template <typename Call>
std::string error_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST_F(Files, LargeFilesComeInBlocksWithEveryRecordOnItsLine) {
  std::string csv = "id,name\r\n";
  std::string lines = "\n";
  std::string array = "[\n";
  Lines expected;
  std::vector<std::uint64_t> expected_lines;
  for (std::size_t id = 0; id < 8000; ++id) {
    const std::string name(id == 5000 ? 1'500'000 : 1 + id % 700, 'x');
    const std::string object = fmt::format(R"({{"id":"{}",{}"name":"{}"}})", id, "\n", name);
    csv += fmt::format("{},{},\"\"\r\n\r\n", id, name);
    lines += fmt::format(R"({{"id":"{}","name":"{}"}}{})", id, name, "\n\n");
    array += (id == 0 ? "" : ",\n") + object;
    expected.push_back(fmt::format("{{id=<{}> name=<{}>}}", id, name));
    expected_lines.push_back(2 + 2 * id);
  }
  for (const Reading& reading :
       {read("a.csv", csv), read("a.csv.gz", gzip(csv)), read("a.jsonl.zst", zstd(lines)),
        read("a.json", array + "]"), read("a.csv", csv, {.encoding = "latin1"})}) {
    EXPECT_EQ(reading.error, "");
    EXPECT_GE(reading.blocks, 3);
    EXPECT_TRUE(reading.records == expected);
    EXPECT_TRUE(reading.lines == expected_lines);
  }
}

TEST_F(Files, ARecordPastTheLimitIsRejectedAndTheRestLoad) {
  const std::string mebibyte = zstd(std::string(std::size_t{1} << 20, 'x'));
  std::string filler;
  for (std::size_t count = 0; count <= limits::record_bytes >> 20; ++count) filler += mebibyte;
  for (const Reading& reading : {
           read("a.csv.zst", zstd("id\n\"") + filler + zstd("\"\n2\n")),
           read("a.jsonl.zst", zstd("\n{\"id\":\"") + filler + zstd("\"}\n{\"id\":\"2\"}")),
           read("a.json.zst", zstd("[\n{\"id\":\"") + filler + zstd("\"},\n{\"id\":\"2\"}]")),
       }) {
    EXPECT_EQ(reading.error, "");
    EXPECT_EQ(reading.records, Lines{"{id=<2>}"});
    EXPECT_TRUE(say(reading.rejects, {"2: the record is larger than 64 MiB"}));
  }
  EXPECT_TRUE(say(read("a.jsonl.zst", filler).rejects, {"1: the record is larger"}));
}

TEST_F(Files, ArchivesAreReadToTheirEnd) {
  const std::string first = "id,name\n1,A";
  const std::string second = "da\n";
  const Lines expected = {"{id=<1> name=<Ada>}"};
  EXPECT_EQ(records_of("a.CSV.GZ", gzip(first) + gzip("") + gzip(second)), expected);
  EXPECT_EQ(records_of("a.txt.zst", zstd(first) + zstd(second)), expected);
  EXPECT_EQ(records_of("a", gzip(first + second), {.format = FileFormat::csv}), expected);
}

TEST_F(Files, ADamagedArchiveIsAnError) {
  const std::string text = "{\"id\":1}\n{\"id\":2}\n";
  for (const auto& [name, whole] :
       {std::pair("a.jsonl.gz", gzip(text)), {"a.jsonl.zst", zstd(text)}}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_TRUE(says(read(name, whole.substr(0, size)).error, {name, "cut short"})) << size;
    }
    EXPECT_TRUE(says(read(name, whole + whole.substr(0, 5)).error, {name + ":3"s, "cut short"}));
    EXPECT_TRUE(says(read(name, whole + text).error, {"cannot unpack"}));
  }
  std::string wrong_checksum = gzip(text);
  ++wrong_checksum[wrong_checksum.size() - 6];
  EXPECT_TRUE(says(read("a.jsonl.gz", wrong_checksum).error, {"cannot unpack"}));
}

TEST_F(Files, OtherEncodings) {
  const Reading western =
      read("a.csv", "id,name\n1,\x81\n2,Zo\xeb \x80\n", {.encoding = "windows-1252"});
  EXPECT_EQ(western.records, Lines{"{id=<2> name=<Zoë €>}"});
  EXPECT_TRUE(say(western.rejects, {"2: the text is not in the stated encoding"}));

  // Line 2 has half a surrogate pair, and line 4 half a code unit.
  const Reading wide =
      read("a.csv", "\xff\xfei\0d\0\n\0\0\xd8\n\0\xeb\0\n\0x"s, {.encoding = "UTF-16"});
  EXPECT_EQ(wide.records, Lines{"{id=<ë>}"});
  EXPECT_TRUE(say(wide.rejects, {"2: the text is not", "4: the text is not"}));

  EXPECT_TRUE(says(read("a.csv", "id\n", {.encoding = "none"}).error, {"a.csv", "`encoding`"}));
}

TEST_F(Files, WhatCannotBeReadIsNamed) {
  EXPECT_TRUE(says(read("a.Parquet", "PAR1").error, {"a.Parquet", "Python package"}));
  EXPECT_TRUE(says(read("a.dat", "id\n").error, {"a.dat", "`format`"}));
  EXPECT_TRUE(says(read_path(folder + "/none.csv").error, {"none.csv", "cannot read"}));
  EXPECT_TRUE(says(read_path(folder).error, {"cannot read"}));
}

TEST_F(Files, AFileThatChangesWhileItIsReadIsAnError) {
  const std::string path = write("a.jsonl", "{}\n" + std::string(3'000'000, '\n'));
  const auto source = open_files({path}, {}, fields, {});
  ASSERT_NE(source->next_block(), nullptr);
  std::filesystem::resize_file(path, 10);
  EXPECT_TRUE(says(error_of([&] { source->next_block(); }), {"a.jsonl:", "changed"}));
}

TEST_F(Files, APipeIsReadButHasNoStamp) {
  const std::string path = folder + "/pipe.csv";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(open_files({path}, {}, fields, {})->stamp(), "");
  const std::jthread writer([&] { write("pipe.csv", "id,name\n1,Ada\n"); });
  EXPECT_EQ(read_path(path).records, Lines{"{id=<1> name=<Ada>}"});
}

TEST_F(Files, TheStampFollowsTheFileAndTheOptions) {
  const std::string path = write("a.csv", "id\n1\n");
  const auto stamp = [&](const FileOptions& options) {
    return open_files({path}, options, fields, {})->stamp();
  };
  const std::string first = stamp({});
  EXPECT_NE(first, "");
  EXPECT_EQ(stamp({}), first);
  EXPECT_NE(stamp({.skip_rows = 0}), first);

  const auto modified = std::filesystem::last_write_time(path);
  write("a.csv", "id\n2\n");
  std::filesystem::last_write_time(path, modified);
  EXPECT_NE(stamp({}), first);
}

TEST_F(Files, SeveralFilesAreReadInOrder) {
  const std::string packed = gzip("name;id\nBo;2\n");
  const std::string plain = "{\"id\":1}\n";
  write("b.csv.gz", packed);
  const auto source = open_files({folder + "/./b.csv.gz", write("a.jsonl", plain)}, {}, fields, {});
  Reading reading;
  Lines origins;
  std::uint64_t bytes = 0;
  while (const auto block = source->next_block()) {
    block->parse(reading);
    origins.push_back(block->origin);
    bytes += block->source_bytes;
  }
  EXPECT_EQ(reading.records, (Lines{"{id=<2> name=<Bo>}", "{id=1}"}));
  EXPECT_EQ(origins, (Lines{folder + "/b.csv.gz", folder + "/a.jsonl"}));
  EXPECT_EQ(bytes, packed.size() + plain.size());
  EXPECT_EQ(source->size_bytes(), bytes);
  EXPECT_EQ(source->version(), to_hex(bytes_of(digest_of(packed + plain))));
}

TEST_F(Files, AreFoundByPatternOrByName) {
  for (const char* name : {"b.csv", "a.csv", "._a.csv", "Orders.JSONL.gz", "orders.md", "b.json"}) {
    write(name, "");
  }
  std::filesystem::create_directory(folder + "/c.csv");
  EXPECT_EQ(matching_files({.folder = folder, .regex = R"(\.csv$)"}),
            (Lines{folder + "/a.csv", folder + "/b.csv"}));
  EXPECT_TRUE(says(error_of([&] { matching_files({.folder = folder, .regex = "z.tsv"}); }),
                   {"no file matches", "a.csv"}));
  EXPECT_TRUE(
      says(error_of([&] { matching_files({.folder = folder + "/none"}); }), {"`sub_path`"}));

  EXPECT_EQ(file_named_after("orders", folder), folder + "/Orders.JSONL.gz");
  EXPECT_TRUE(says(error_of([&] { file_named_after("b", folder); }), {"b.csv, b.json"}));
  EXPECT_TRUE(says(error_of([&] { file_named_after("c", folder); }), {"no file"}));
}

TEST_F(Files, PublishedDataHasItsPublishedCounts) {
  namespace fs = std::filesystem;
  const char* const stated = std::getenv("REKNIT_TEST_DATA");
  const fs::path data =
      stated != nullptr ? stated : fs::path(__FILE__).parent_path() / "../../../../shared/data";
  if (!fs::exists(data)) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "no test data at " << data;
    GTEST_SKIP() << "no test data at " << data;
  }
  fields = {.keys = {"id"}};
  for (const auto& [name, count] : {std::pair("openflights/v2/airports.csv.gz", 7698),
                                    {"openflights/v2/airlines.csv.gz", 6162},
                                    {"openalex/v2/works.jsonl.gz", 289}}) {
    const Reading reading = read_path(data / name);
    EXPECT_EQ(reading.error, "");
    EXPECT_EQ(reading.rejects, Lines());
    EXPECT_EQ(reading.records.size(), count) << name;
  }
}

}  // namespace
}  // namespace reknit
