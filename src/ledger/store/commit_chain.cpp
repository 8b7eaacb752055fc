#include "ledger/store/commit_chain.h"

#include <vector>

namespace reknit {
namespace {

constexpr int link_bytes = 8;

std::string link_key(std::uint64_t number) {
  std::string key(chain_prefix);
  put_fixed(key, number, link_bytes);
  return key;
}

}  // namespace

std::optional<std::uint64_t> count_commits(const Store& store) {
  std::vector<std::uint64_t> links;
  Cursor rows = store.cursor(Table::meta);
  for (rows.seek(chain_prefix); rows.has_prefix(chain_prefix); rows.next())
    links.push_back(ByteReader(rows.key().substr(chain_prefix.size())).fixed(link_bytes));
  if (links.empty()) return 0;
  return links.size() == 2 && links[0] == 0 ? std::optional(links[1]) : std::nullopt;
}

void add_to_chain(Writes& writes, std::uint64_t earlier_commits) {
  writes.put(Table::meta, link_key(earlier_commits), earlier_commits == 0 ? "1" : "");
  writes.put(Table::meta, link_key(earlier_commits + 1), "1");
}

}  // namespace reknit
