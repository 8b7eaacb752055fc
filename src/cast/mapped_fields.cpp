#include <algorithm>
#include <set>

#include "cast/pipeline.h"
#include "core/lists.h"

namespace reknit {
namespace {

// Lists each field once, where it matters most.
class FieldLists {
 public:
  enum Need { key, expected, optional };

  // A file need not have what a transform writes.
  void add(const Field& field, Need need) {
    needs_.emplace_back(written_.contains(field.name()) || has_unknown_outputs_ ? optional : need,
                        field.name());
    if (!field.first_step().empty()) needs_.emplace_back(optional, field.first_step());
    if (written_.contains(std::string(field.first_step()))) needs_.rbegin()[1].first = optional;
  }

  // Returns false if the transform may read any field.
  bool add(const TransformProgram& transform) {
    const Transform& step = transform.step;
    if (step.kind == Transform::Kind::call_on_keys) return false;
    if (step.kind == Transform::Kind::call_on_view) {
      if (step.function != "coalesce_fields" || transform.function->is_hosts()) return false;
      for (const Node& name : Children::or_itself(*child_named(step.params.node(), "fields"))) {
        add(Field(std::string(name.text)), optional);
      }
    }
    if (step.when) add(transform.when_field, expected);
    for (const std::vector<Field>& inputs : transform.inputs) {
      for (const Field& input : inputs) add(input, step.when ? optional : expected);
    }
    if (!step.dress_key.empty()) written_.insert(step.dress_key);
    for (const Transform::Group& group : step.groups) {
      written_.insert(group.outputs.begin(), group.outputs.end());
      has_unknown_outputs_ = has_unknown_outputs_ || group.outputs.empty();
    }
    return true;
  }

  MappedFields take() {
    std::stable_sort(needs_.begin(), needs_.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
    MappedFields fields;
    std::set<std::string> seen;
    for (const auto& [need, name] : needs_) {
      auto& list = need == key ? fields.keys : need == expected ? fields.expected : fields.optional;
      if (seen.insert(name).second) list.push_back(name);
    }
    return fields;
  }

 private:
  std::vector<std::pair<Need, std::string>> needs_;
  std::set<std::string> written_;
  bool has_unknown_outputs_ = false;
};

void add_vertex(FieldLists& lists, const VertexProgram& vertex, const VertexType& type,
                bool may_lack_key) {
  if (vertex.is_routed()) lists.add(vertex.type_field, FieldLists::key);
  const bool is_made = vertex.key_kind != KeyRule::Kind::fields;
  for (const Feed& feed : vertex.feeds) {
    const bool is_key =
        (type.is_key(feed.property) && !is_made && vertex.needs_key) ||
        is_among(feed.property, vertex.lookup_fields) ||
        (vertex.stance == Stance::declares && is_among(feed.property, type.version_key));
    // A file need not have a key that can be made, nor the fields of each branch of a funnel.
    const bool is_spare =
        is_made && (type.is_key(feed.property) || (feed.identifies && vertex.branches.size() != 1));
    const bool is_expected =
        is_key || feed.is_mapped || (vertex.stance == Stance::declares && !is_spare);
    lists.add(feed.field, vertex.is_routed()        ? FieldLists::optional
                          : is_key && !may_lack_key ? FieldLists::key
                          : is_expected             ? FieldLists::expected
                                                    : FieldLists::optional);
  }
}

void add_edge(FieldLists& lists, const EdgeProgram& edge, bool may_be_nested) {
  const auto add = [&](const EdgeFeed& feed) {
    const bool has_other_source =
        may_be_nested || feed.on_source || feed.on_target || feed.holds_owner_key || feed.weight;
    if (feed.field.name().empty()) return;
    lists.add(feed.field, has_other_source ? FieldLists::optional : FieldLists::expected);
  };
  std::for_each(edge.key_feeds.begin(), edge.key_feeds.end(), add);
  std::for_each(edge.feeds.begin(), edge.feeds.end(), add);
  add(edge.relation_feed);
}

}  // namespace

MappedFields Pipeline::mapped_fields(const Schema& schema, bool is_patch) const {
  FieldLists lists;
  for (const LevelProgram& child : root.children) {
    if (child.any_key) return {};
    lists.add(child.key, FieldLists::expected);
  }
  for (const TransformProgram& transform : root.transforms) {
    if (!lists.add(transform)) return {};
  }
  for (const FieldType& typed : field_types) lists.add(Field(typed.field), FieldLists::optional);
  for (const TypedField& key : owner_fields) lists.add(key.field, FieldLists::key);
  if (order_by) lists.add(order_by->field, FieldLists::expected);
  for (const VertexProgram& vertex : root.vertices) {
    const bool is_needed = vertex.gives_owner_key || vertex.insists_on_key;
    add_vertex(lists, vertex, schema[vertex.type], !is_needed && (is_patch || vertex.is_optional));
  }
  for_each_level(root, [&](const LevelProgram& level) {
    for (const EdgeProgram& edge : level.edges) add_edge(lists, edge, !root.children.empty());
  });
  return lists.take();
}

}  // namespace reknit
