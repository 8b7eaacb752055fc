#include "ledger/change_log.h"

#include "core/element.h"
#include "core/element_json.h"
#include "ledger/outbox.h"

namespace reknit {
namespace {

constexpr std::size_t change_page_bytes = 64 << 10;

}  // namespace

void ChangeLog::add(const Schema& schema, Change change, std::string_view element,
                    std::string_view properties) {
  const bool is_deleted = change == Change::deleted;
  std::size_t section = is_edge(element) ? 3 : is_deleted ? 4 : 2;
  if (element_type(schema, element).status == TypeStatus::replaced)
    section = is_edge(element) ? 0 : 1;
  std::string& page = pages_.at(section);
  page.push_back(static_cast<char>(change));
  put_sized(page, element);
  put_sized(page, is_deleted ? "" : properties);
  if (page.size() >= change_page_bytes) write(section);
}

void ChangeLog::write(std::size_t section) {
  std::string& page = pages_.at(section);
  if (page.empty()) return;
  std::string key = change_pages_of(epoch_);
  key.push_back(static_cast<char>(section));
  put_fixed(key, page_count_++, 8);
  writes_.put(Table::changes, key, page);
  page.clear();
}

void ChangeLog::flush() {
  for (std::size_t section = 0; section < pages_.size(); ++section) write(section);
}

std::string change_pages_of(std::uint64_t epoch) {
  return "p" + epoch_prefix(epoch);
}

std::uint64_t epoch_of_change_page(std::string_view key) {
  return ByteReader(key.substr(1)).fixed(8);
}

std::string lines_of_change_page(const Store& store, const Schema& schema, std::string_view key,
                                 std::string_view page) {
  std::string lines;
  for (ByteReader in(page); !in.done();) {
    const auto change = static_cast<Change>(in.byte());
    const std::string_view element = in.sized();
    const std::string_view properties = in.sized();
    if (change == Change::deleted && is_vertex(element) && store.get(Table::foreign, element))
      continue;
    JsonObject line(lines);
    line.number("epoch", epoch_of_change_page(key)).text("change", name_of(change));
    put_element_fields(line, schema, element,
                       name_properties(element_type(schema, element), properties));
    line.close();
    lines.push_back('\n');
  }
  return lines;
}

}  // namespace reknit
