#pragma once

#include <string>

#include "reknit/error.h"

namespace reknit {

class DamagedLedger : public Error {
 public:
  explicit DamagedLedger(const std::string& cause)
      : Error(ErrorKind::guard, "the ledger is damaged: " + cause,
              "`restore` a backup; or move the state folder aside, then run `load --take-over`") {}
};

}  // namespace reknit
