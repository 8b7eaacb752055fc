#include "run/follow/row_caster.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/lists.h"
#include "core/packed_nodes.h"
#include "run/follow/routes.h"
#include "source/text/record_parser.h"

namespace reknit::follow {

RowCaster::RowCaster(const Pipeline& pipeline, Schema& schema, Relations& relations,
                     const TargetLimits& limits, Warn warn)
    : resource_(pipeline.resource),
      ownership_(pipeline.ownership),
      fields_(pipeline.mapped_fields(schema, false)),
      matcher_(all_names(fields_)),
      caster_(pipeline, schema, relations, limits),
      key_caster_(key_pipeline(pipeline, schema), schema, relations, limits),
      kept_fields_(pipeline, schema, true),
      warn_(std::move(warn)) {}

bool RowCaster::unpack(std::string_view row, Naming& naming, std::vector<Node>& nodes) const {
  unpack_row(row, nodes);
  std::size_t count = 0;
  bool is_same = true;
  for (const Node& column : Children(nodes.front())) {
    is_same = is_same && count < naming.given.size() && naming.given[count] == column.name;
    ++count;
  }
  is_same = is_same && count == naming.given.size();
  if (!is_same) {
    naming.given.clear();
    for (const Node& column : Children(nodes.front())) naming.given.emplace_back(column.name);
    naming.mapped.assign(count, {});
    if (matcher_.names().empty()) naming.mapped.assign(naming.given.begin(), naming.given.end());
    const auto matches = matcher_.match(naming.given);
    for (std::size_t name = 0; name < matches.size(); ++name) {
      for (const std::size_t column : matches[name]) naming.mapped[column] = matcher_.names()[name];
    }
  }
  for (std::size_t at = 1, column = 0; at < nodes.size(); at += nodes[at].size, ++column) {
    if (!naming.mapped[column].empty()) {
      nodes[at].name = naming.mapped[column];
    } else if (nodes[at].form == NodeForm::unchanged) {
      nodes[at].form = NodeForm::plain;
    }
  }
  return !is_same;
}

const CastRecord& RowCaster::owner_of(std::string_view row) {
  unpack(row, key_naming_, key_row_);
  return key_caster_.cast({key_row_.data()});
}

std::string_view RowCaster::owner_key_in(const CastRecord& cast) const {
  if (cast.has_unreadable_key) return {};
  if (ownership_ != Ownership::element) return cast.owner_key;
  return cast.claims.empty() ? "" : ByteReader(cast.claims).sized();
}

void RowCaster::take(std::string_view row, std::string_view origin, std::uint64_t line) {
  line_ = line;
  caster_.begin_block(0, origin);
  if (unpack(row, row_naming_, row_)) warn_of_missing_columns();
}

void RowCaster::warn_of_missing_columns() {
  const std::vector<std::string_view>& found = row_naming_.mapped;
  for (const std::string& name : fields_.expected) {
    if (!is_among(name, found))
      warn_(fmt::format("some events for '{}' have no column '{}'", resource_, name));
  }
}

std::string_view RowCaster::unchanged_field() const {
  for (const Node& column : Children(row_.front())) {
    if (column.form == NodeForm::unchanged) return column.name;
  }
  return {};
}

std::string RowCaster::filled_from(std::string_view other) const {
  Naming naming;
  std::vector<Node> known;
  unpack(other, naming, known);
  std::string row;
  std::size_t place = 0;
  for (const Node& column : Children(row_.front())) {
    const Node* earlier =
        column.form == NodeForm::unchanged ? child_named(known.front(), column.name) : nullptr;
    // A value that was left out is never null.
    const bool is_known = earlier != nullptr && earlier->kind != NodeKind::null;
    put_field(row, row_naming_.given[place++], is_known ? *earlier : column);
  }
  return row;
}

const CastRecord& RowCaster::cast() {
  const CastRecord& cast = caster_.cast({row_.data(), line_});
  const std::string_view unknown = unchanged_field();
  if (unknown.empty() || cast.is_skipped) return cast;
  incomplete_ = cast;
  incomplete_.rejection = {std::string(unknown),
                           "the event leaves it out as unchanged, and the ledger has no earlier "
                           "value; run `load`, or give the table REPLICA IDENTITY FULL"};
  incomplete_.has_unreadable_key = cast.has_unreadable_key || ownership_ == Ownership::by_content;
  if (ownership_ == Ownership::element) incomplete_.claims.clear();
  return incomplete_;
}

std::string_view RowCaster::kept_of(const CastRecord& cast) {
  return kept_fields_.of({row_.data()}, cast);
}

}  // namespace reknit::follow
