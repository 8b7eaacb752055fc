#pragma once

#include <string_view>

#include "ledger/store/store.h"

namespace reknit {

// Changes the fields that are kept beside owners' claims. Owners come in rising order.
class KeptTable {
 public:
  KeptTable(const Store& store, Writes& writes)
      : rows_(store.cursor(Table::kept)), writes_(writes) {}

  std::string_view stored(std::string_view owner) { return rows_.find(owner) ? rows_.value() : ""; }

  void set(std::string_view owner, std::string_view fields) {
    if (fields != stored(owner)) writes_.put(Table::kept, owner, fields);
    keep(owner);
  }

  void keep(std::string_view owner) {
    if (rows_.find(owner)) rows_.next();
  }

  // Forgets those from `first` on and before this owner that were neither set nor kept.
  void prune_until(std::string_view first, std::string_view owner) {
    for (rows_.seek(first); rows_.valid() && rows_.key() < owner; rows_.next())
      writes_.erase(Table::kept, rows_.key());
  }

 private:
  Cursor rows_;
  Writes& writes_;
};

}  // namespace reknit
