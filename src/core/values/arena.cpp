#include "core/values/arena.h"

namespace reknit {

void Arena::clear() {
  nodes_.clear();
  texts_.clear();
  tree_.clear();
}

std::string_view Arena::keep(std::string_view text) {
  return {texts_.keep(text), text.size()};
}

const Node* Arena::integer(std::int64_t value) {
  const Node node{.kind = NodeKind::integer, .integer = value};
  return nodes_.keep({&node, 1});
}

const Node* Arena::real(double value) {
  const Node node{.kind = NodeKind::real, .real = value};
  return nodes_.keep({&node, 1});
}

const Node* Arena::boolean(bool value) {
  const Node node{.kind = NodeKind::boolean, .integer = value ? 1 : 0};
  return nodes_.keep({&node, 1});
}

const Node* Arena::text(std::string_view value) {
  const Node node{.kind = NodeKind::text, .text = keep(value)};
  return nodes_.keep({&node, 1});
}

const Node* Arena::copy(const Node& value) {
  std::vector<Node> nodes(&value, value.next());
  for (Node& node : nodes) {
    node.name = keep(node.name);
    node.text = keep(node.text);
  }
  return nodes_.keep(nodes);
}

std::size_t Arena::open(NodeKind kind, std::string_view name) {
  tree_.push_back({.kind = kind, .name = name});
  return tree_.size() - 1;
}

void Arena::add(const Node& value, std::string_view name) {
  tree_.insert(tree_.end(), &value, value.next())->name = name;
}

void Arena::close(std::size_t opened) {
  tree_[opened].size = static_cast<std::uint32_t>(tree_.size() - opened);
}

const Node* Arena::finish() {
  close(0);
  const Node* root = nodes_.keep(tree_);
  tree_.clear();
  return root;
}

std::string& Arena::buffer() {
  buffer_.clear();
  return buffer_;
}

}  // namespace reknit
