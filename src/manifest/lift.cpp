#include <fmt/core.h>

#include <algorithm>

#include "manifest/draft.h"
#include "manifest/yaml_edit.h"
#include "reknit/error.h"

namespace reknit {
namespace manifest {
namespace {

// Adds `sync_hash` to vertex types in two ways: to the text, which keeps the layout, and to the
// tree, which is always right.
class Lift {
 public:
  Lift(const std::string& text, const YamlNode& root)
      : text_(text),
        root_(root),
        quote_(root.is_flow && root.entries.front().key->is_quoted ? "\"" : ""),
        property_(fmt::format("{{{0}name{0}: {0}{1}{0}, {0}type{0}: {0}STRING{0}}}", quote_,
                              sync_hash_name)),
        entry_(fmt::format("{0}properties{0}: [{1}]", quote_, property_)),
        parsed_entry_(entry_, unreported_) {}

  void add_hash(const YamlNode& vertex) {
    const YamlNode::Entry& added = parsed_entry_.root().entries.front();
    const YamlNode::Entry* properties = vertex.find("properties");
    YamlNode& lifted = nodes_.emplace_back(vertex);
    replacements_[&vertex] = &lifted;
    if (properties == nullptr) {
      edits_.push_back(append_to(text_, vertex, entry_));
      lifted.entries.push_back(added);
      return;
    }
    const YamlNode*& list = lifted.entries[properties - vertex.entries.data()].value;
    if (list->is_null()) {
      edits_.push_back(fill_in(text_, *properties, "[" + property_ + "]"));
      list = added.value;
    } else {
      edits_.push_back(append_to(text_, *list, property_));
      YamlNode& longer = nodes_.emplace_back(*list);
      longer.items.push_back(added.value->items.front());
      list = &longer;
    }
  }

  std::string result() {
    std::sort(edits_.begin(), edits_.end(), [](const TextEdit& left, const TextEdit& right) {
      return left.offset > right.offset;
    });
    std::string edited = text_;
    for (const TextEdit& edit : edits_) edited.replace(edit.offset, edit.removed, edit.inserted);
    std::string rewritten = write_yaml(root_, replacements_);
    return edits_.empty() || says_the_same(edited, rewritten) ? edited : rewritten;
  }

 private:
  // It does not if an edit fell in a list that an alias shares with another type.
  bool says_the_same(const std::string& edited, const std::string& rewritten) {
    try {
      const YamlTree tree(edited, unreported_);
      unreported_.throw_if_any();
      return write_yaml(tree.root()) == rewritten;
    } catch (const Error&) {
      return false;
    }
  }

  const std::string& text_;
  const YamlNode& root_;
  std::string quote_;  // JSON stays JSON.
  std::string property_;
  std::string entry_;
  Problems unreported_{""};
  YamlTree parsed_entry_;
  std::vector<TextEdit> edits_;
  std::deque<YamlNode> nodes_;
  YamlReplacements replacements_;
};

}  // namespace
}  // namespace manifest

std::string lift_for_sync(const std::string& path) {
  std::string text = manifest::read_manifest_text(path);
  if (parse_manifest(text, path).rgmapping) return text;  // It owns no type, and syncs as it is.
  manifest::Problems problems(path);
  const manifest::YamlTree tree(text, problems);
  const manifest::Draft draft = manifest::read_draft(tree.root(), path, problems);
  manifest::Lift lift(text, tree.root());
  for (const auto& [name, owner] : draft.vertex_owners) {
    const manifest::DraftVertexType& vertex = draft.schema.vertex(name);
    if (!vertex.type.sync_hash()) lift.add_hash(*vertex.node);
  }
  return lift.result();
}

}  // namespace reknit
