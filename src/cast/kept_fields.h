#pragma once

#include <map>
#include <string>
#include <string_view>

#include "cast/pipeline.h"
#include "core/claim.h"

namespace reknit {

// A change event may leave out a large value that did not change. This decides what the ledger
// must keep of a record, beside its claims, to give any such value back.
class KeptFields {
 public:
  // Only the lists and objects of a table's row are worth their room.
  KeptFields(const Pipeline& pipeline, const Schema& schema, bool keeps_nested);

  // A packed row, which lasts until the next call. It is not empty if the record is invalid.
  std::string_view of(const Record& record, const CastRecord& cast);
  // A packed row of all that is known of an owner's fields.
  std::string restored(std::string_view kept, std::string_view owner_key,
                       std::string_view claims) const;

 private:
  struct Need {
    std::size_t least_bytes = 0;
    std::optional<PropertyId> claimed_as;  // The property of its own vertex that has it unchanged.
  };

  bool is_large(const Node& field, std::size_t least_bytes) const;

  std::optional<VertexTypeId> owner_type_;
  bool has_owners_;
  bool keeps_nested_;
  bool reads_any_field_ = false;
  std::map<std::string, Need, std::less<>> needs_;
  std::vector<std::pair<Field, std::size_t>> unclaimed_;
  std::string row_;
};

}  // namespace reknit
