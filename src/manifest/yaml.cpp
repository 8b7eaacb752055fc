#include "manifest/yaml.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "core/limits.h"
#include "manifest/yaml_text.h"

namespace reknit::manifest {
namespace {

using Kind = YamlNode::Kind;

[[noreturn]] void fail_for_size(Problems& problems, Position where, std::size_t limit,
                                std::string_view unit) {
  problems.fail(where, fmt::format("the manifest has more than {} {}", limit, unit),
                "check that this file is a manifest; an alias counts as all that it stands for");
}

// Turns the parser's events into nodes, and measures them as if aliases were written out.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::deque<YamlNode>& nodes, Problems& problems)
      : text_(spell_for_parser(text)),
        start_(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0),
        nodes_(nodes),
        problems_(problems) {}

  const YamlNode* build() {
    std::istringstream stream(text_);
    try {
      YAML::Parser parser(stream);
      parser.HandleNextDocument(*this);
      const YamlNode* first = root_;
      while (parser.HandleNextDocument(*this)) {
        // The parser never moves past a stray comma, and calls it an empty document each time.
        if (!root_->is_null() || text_from(root_->where).starts_with(',')) {
          problems_.fail(root_->where, "there is more text after the end of the manifest",
                         "a file holds one manifest; check the indentation and any '---'");
        }
      }
      return first != nullptr ? first : &nodes_.emplace_back();
    } catch (const YAML::Exception& failure) {
      const Position where = position_of(failure.mark);
      problems_.fail(where, "this is not valid YAML: " + failure.msg,
                     syntax_hint(text_, where.offset));
    }
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    static const RE2 spelling(R"((null|Null|NULL|~)(?:[\s,\]}]|$))");
    YamlNode& node = open(Kind::null, mark, "", anchor);
    const std::string_view ahead = text_from(node.where);
    re2::StringPiece rest(ahead.data(), ahead.size());
    RE2::Consume(&rest, spelling, &node.text);
    close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode& node = open(Kind::scalar, mark, tag, anchor);
    node.text = value;
    node.is_quoted = tag == "!" || tag.ends_with(":str");
    if (!is_clean_text(value)) {
      problems_.fail(node.where, "this text is not UTF-8, or holds a NUL",
                     "save the file as UTF-8, and put text that has a backslash in single quotes");
    }
    count({.bytes = value.size()}, node.where);
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      problems_.fail(position_of(mark), "this alias is inside its own anchor",
                     "write the value out");
    }
    count(found->second.size, position_of(mark));
    attach(found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Kind::list, mark, tag, anchor).is_flow = style == YAML::EmitterStyle::Flow;
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Kind::mapping, mark, tag, anchor).is_flow = style == YAML::EmitterStyle::Flow;
  }
  void OnMapEnd() override {
    pair_items(*open_.back().node);
    close();
  }

 private:
  struct Size {
    std::size_t nodes = 0;
    std::size_t bytes = 0;
    std::size_t depth = 0;
  };
  struct Subtree {
    YamlNode* node = nullptr;
    YAML::anchor_t anchor = YAML::NullAnchor;
    Size size;
  };

  Position position_of(const YAML::Mark& mark) const {
    if (mark.is_null()) return {};
    return {mark.line + 1, mark.column + 1, start_ + static_cast<std::size_t>(mark.pos)};
  }
  std::string_view text_from(Position where) const {
    return std::string_view(text_).substr(std::min(where.offset, text_.size()));
  }

  void count(Size added, Position where) {
    total_.nodes += added.nodes;
    total_.bytes += added.bytes;
    if (total_.nodes > limits::manifest_nodes) {
      fail_for_size(problems_, where, limits::manifest_nodes, "values");
    }
    if (total_.bytes > limits::manifest_bytes) {
      fail_for_size(problems_, where, limits::manifest_bytes, "bytes");
    }
    if (open_.size() + added.depth > limits::manifest_depth) {
      fail_for_size(problems_, where, limits::manifest_depth, "levels of nesting");
    }
  }

  YamlNode& open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    YamlNode& node = nodes_.emplace_back(YamlNode{.kind = kind, .where = position_of(mark)});
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,")) {
      problems_.error(node.where, "the tag '" + tag + "' is not supported", "write the value out");
    }
    count({.nodes = 1, .depth = 1}, node.where);
    open_.push_back({&node, anchor, {.nodes = 1, .depth = 1}});
    return node;
  }

  void close() {
    Subtree done = open_.back();
    open_.pop_back();
    if (done.node->is_scalar()) done.size.bytes = done.node->text.size();
    if (done.anchor != YAML::NullAnchor) anchors_[done.anchor] = done;
    attach(done);
  }

  void attach(const Subtree& child) {
    if (open_.empty()) {
      root_ = child.node;
      return;
    }
    auto& [parent, anchor, size] = open_.back();
    // The parser places an empty value at whatever follows it.
    if (child.node->is_null() && child.node->text.empty()) {
      const bool has_key = parent->is_mapping() && parent->items.size() % 2 == 1;
      child.node->where = has_key ? parent->items.back()->where : parent->where;
    }
    parent->items.push_back(child.node);
    size.nodes += child.size.nodes;
    size.bytes += child.size.bytes;
    size.depth = std::max(size.depth, child.size.depth + 1);
  }

  // A mapping's keys and values arrive in turn, as its items.
  void pair_items(YamlNode& mapping) {
    const std::vector<const YamlNode*> items = std::exchange(mapping.items, {});
    std::map<std::string_view, Position> seen;
    std::vector<YamlNode::Entry> own;
    std::vector<const YamlNode*> bases;
    for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
      const YamlNode* key = items[index];
      const YamlNode* value = items[index + 1];
      if (!key->is_scalar() && key->text.empty()) {
        problems_.fail(key->where, "a key must be text", "check the commas and brackets here");
      }
      if (const auto [first, is_new] = seen.emplace(key->text, key->where); !is_new) {
        problems_.repeated(key->name(), "the key", first->second);
      } else if (key->text == "<<" && !key->is_quoted) {
        bases = value->is_list() ? value->items : std::vector{value};
      } else {
        own.push_back({key, value});
      }
    }
    for (const YamlNode* base : bases) {
      if (!base->is_mapping()) {
        problems_.fail(base->where, "'<<' merges only mappings", "write '<<: *anchor'");
      }
      for (const YamlNode::Entry& entry : base->entries) {
        if (seen.emplace(entry.key->text, entry.key->where).second) {
          mapping.entries.push_back(entry);
        }
      }
    }
    mapping.entries.insert(mapping.entries.end(), own.begin(), own.end());
  }

  std::string text_;
  std::size_t start_;  // The parser counts from after a byte order mark.
  std::deque<YamlNode>& nodes_;
  Problems& problems_;
  std::vector<Subtree> open_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  Size total_;
  const YamlNode* root_ = nullptr;
};

void emit(YAML::Emitter& out, const YamlNode& original, const YamlReplacements& replacements) {
  const auto replaced = replacements.find(&original);
  const YamlNode& node = replaced == replacements.end() ? original : *replaced->second;
  if (node.is_flow) out << YAML::Flow;
  if (node.is_list()) {
    out << YAML::BeginSeq;
    for (const YamlNode* item : node.items) emit(out, *item, replacements);
    out << YAML::EndSeq;
  } else if (node.is_mapping()) {
    out << YAML::BeginMap;
    for (const auto& [key, value] : node.entries) {
      emit(out, *key, replacements);
      emit(out, *value, replacements);
    }
    out << YAML::EndMap;
  } else if (node.is_null()) {
    out << (node.text == "NULL"   ? YAML::UpperNull
            : node.text == "Null" ? YAML::CamelNull
            : node.text == "~"    ? YAML::TildeNull
                                  : YAML::LowerNull)
        << YAML::Null;
  } else {
    out << (node.is_quoted ? YAML::DoubleQuoted : YAML::Auto) << node.text;
  }
}

}  // namespace

const YamlNode::Entry* YamlNode::find(std::string_view key) const {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const Entry& entry) { return entry.key->text == key; });
  return found == entries.end() ? nullptr : &*found;
}

YamlTree::YamlTree(std::string_view text, Problems& problems) {
  if (text.size() > limits::manifest_bytes) {
    fail_for_size(problems, {}, limits::manifest_bytes, "bytes");
  }
  // The parser holds all that is inside a bracket before it reports the first value.
  const auto openers = std::count_if(text.begin(), text.end(), [](char letter) {
    return letter == '[' || letter == '{' || letter == ',';
  });
  if (static_cast<std::size_t>(openers) > limits::manifest_nodes) {
    fail_for_size(problems, {}, limits::manifest_nodes, "values");
  }
  root_ = TreeBuilder(text, nodes_, problems).build();
}

std::string write_yaml(const YamlNode& root, const YamlReplacements& replacements) {
  YAML::Emitter out;
  emit(out, root, replacements);
  return std::string(out.c_str()) + "\n";
}

}  // namespace reknit::manifest
