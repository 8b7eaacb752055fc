#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ledger/epoch.h"

namespace reknit {

// Changes owners, and passes what that changes on to the later stages of the epoch.
// Owners are asked about in rising order.
class OwnerTable {
 public:
  explicit OwnerTable(Epoch& epoch);

  // Empty if there is no such owner. It lasts until the next call.
  std::string_view stored_row(std::string_view id);
  // A null owner is retracted.
  void write(std::string_view id, std::string_view old_row, const Owner* owner);
  // Alone, it changes only which text stands for the owner.
  void write_digest(std::string_view id, const OwnerDigest& digest, std::string_view text);

  bool lacks_ends(std::string_view id);
  // The owner's records have been read again, whether or not they changed.
  void notice_read(std::string_view id);
  // A record that names a deleted vertex brings it back. Returns whether these claims do.
  bool show_hidden_vertices(std::string_view claims, ResourceId resource);
  // Has all that these claims name sent to the target again.
  void rewrite(std::string_view claims, ResourceId resource);

 private:
  Epoch& epoch_;
  Cursor owners_;
  Cursor missing_;
  std::string row_;
};

}  // namespace reknit
