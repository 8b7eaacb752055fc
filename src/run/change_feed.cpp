#include "run/change_feed.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/archive.h"
#include "core/file.h"
#include "reknit/error.h"

namespace reknit {
namespace {

constexpr std::string_view feed_mark_key = "mark";  // It sorts before the pages.
// Above this, the room of the pages is worth getting back at once.
constexpr std::uint64_t large_feed_bytes = 16 << 20;

struct FeedMark {
  std::uint64_t epoch = 0;   // The first that may have pages.
  std::uint64_t offset = 0;  // Where their lines start in the file.
};

FeedMark read_feed_mark(const Store& store) {
  FeedMark mark;
  if (const auto packed = store.get(Table::changes, feed_mark_key))
    Unpacker{*packed}(mark.epoch, mark.offset);
  return mark;
}

void put_feed_mark(Writes& writes, const FeedMark& mark) {
  writes.put(Table::changes, feed_mark_key, pack(mark.epoch, mark.offset));
}

}  // namespace

ChangeFeed::ChangeFeed(std::string path) : path_(std::move(path)) {
  if (open()) return;
  throw Error(ErrorKind::manifest,
              fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno)),
              "give --changes a file in a folder that exists");
}

ChangeFeed::~ChangeFeed() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

bool ChangeFeed::open() {
  struct stat status{};
  is_regular_ = ::stat(path_.c_str(), &status) != 0 || S_ISREG(status.st_mode);
  if (descriptor_ >= 0) ::close(descriptor_);
  descriptor_ =
      ::open(path_.c_str(), (is_regular_ ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_CLOEXEC,
             S_IRUSR | S_IWUSR);
  return descriptor_ >= 0;
}

void ChangeFeed::fail() const {
  throw Error(ErrorKind::target,
              fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno)),
              "the ledger keeps the changes, and the next run with --changes writes them");
}

std::uint64_t ChangeFeed::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail();
  return status.st_size;
}

std::string ChangeFeed::read(std::uint64_t offset, std::size_t most_bytes) const {
  std::string bytes(most_bytes, '\0');
  const ssize_t count = ::pread(descriptor_, bytes.data(), most_bytes, static_cast<off_t>(offset));
  if (count < 0) fail();
  bytes.resize(count);
  return bytes;
}

void ChangeFeed::append(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor_, text.data(), text.size());
    if (count < 0 && errno != EINTR) fail();
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void ChangeFeed::end_last_line() {
  if (const std::uint64_t end = size(); end > 0 && read(end - 1, 1) != "\n") append("\n");
}

std::uint64_t ChangeFeed::first_waiting(const Store& store, std::uint64_t from_epoch) {
  Cursor pages = store.cursor(Table::changes);
  pages.seek(change_pages_of(std::max(from_epoch, read_feed_mark(store).epoch)));
  return pages.valid() ? epoch_of_change_page(pages.key()) : 0;
}

void ChangeFeed::drain(Ledger& ledger, Scratch& scratch) {
  const Store& store = ledger.store();
  FeedMark mark = read_feed_mark(store);
  Cursor pages = store.cursor(Table::changes);
  pages.seek(change_pages_of(mark.epoch));
  if (!pages.valid()) return;
  if (is_regular_ && !open()) fail();  // A consumer may have moved the file away.

  Writes done(scratch);
  std::uint64_t offset = mark.offset;
  std::uint64_t drained_bytes = 0;
  for (; pages.valid(); pages.next()) {
    const std::string lines =
        lines_of_change_page(store, ledger.catalog().schema, pages.key(), pages.value());
    std::string written = is_regular_ ? read(offset, lines.size()) : "";
    if (is_regular_ && (offset > size() || !lines.starts_with(written))) {
      // This is another file than the ledger has noted, so all that is left goes to its end.
      end_last_line();
      written.clear();
      mark.offset = offset = size();
      put_feed_mark(done, mark);
      ledger.commit_feed(done, Store::Durability::at_once);
    }
    append(std::string_view(lines).substr(written.size()));
    offset += lines.size();
    drained_bytes += pages.value().size();
    done.erase(Table::changes, pages.key());
  }
  if (is_regular_ && ::fdatasync(descriptor_) != 0) fail();
  const bool is_new_file = is_regular_ && mark.offset == 0;
  if (is_new_file) sync_folder(std::filesystem::absolute(path_).parent_path());
  put_feed_mark(done, {ledger.catalog().epoch + 1, offset});
  // If this is lost, the file tells it again.
  ledger.commit_feed(done, Store::Durability::with_next);
  if (drained_bytes > large_feed_bytes) ledger.compact(Table::changes);
}

}  // namespace reknit
