#pragma once

#include <set>
#include <string>
#include <vector>

#include "cast/caster.h"
#include "cast/kept_fields.h"
#include "source/source.h"
#include "source/text/column_names.h"

namespace reknit::follow {

// Casts the rows of one resource's events.
class RowCaster {
 public:
  RowCaster(const Pipeline& pipeline, Schema& schema, Relations& relations,
            const TargetLimits& limits, Warn warn);

  // The owner of a packed row, of which only the key need be there. It lasts until the next call.
  const CastRecord& owner_of(std::string_view row);

  // Takes a packed row, which must outlive the calls that follow.
  void take(std::string_view row, std::string_view origin, std::uint64_t line);
  // The first mapped field that its event left out as unchanged. Empty if there is none.
  std::string_view unchanged_field() const;
  // The row again, with such fields filled in from the other as far as it has them.
  std::string filled_from(std::string_view other) const;
  // These last until the next row.
  const CastRecord& cast();
  std::string_view kept_of(const CastRecord& cast);
  std::string_view owner_key_in(const CastRecord& cast) const;

  const KeptFields& kept_fields() const { return kept_fields_; }
  const CastNotices& notices() const { return caster_.notices(); }

 private:
  // How the columns of the last row were named, and how the mapping names them.
  struct Naming {
    std::vector<std::string> given;
    std::vector<std::string_view> mapped;  // Empty for one that it does not read.
  };

  // Returns whether the columns differ from the last row's.
  bool unpack(std::string_view row, Naming& naming, std::vector<Node>& nodes) const;
  void warn_of_missing_columns();

  std::string resource_;
  Ownership ownership_;
  MappedFields fields_;
  ColumnMatcher matcher_;
  Caster caster_;
  Caster key_caster_;
  KeptFields kept_fields_;
  Warn warn_;

  Naming row_naming_;
  Naming key_naming_;
  std::vector<Node> row_;
  std::vector<Node> key_row_;
  std::uint64_t line_ = 0;
  CastRecord incomplete_;
};

}  // namespace reknit::follow
