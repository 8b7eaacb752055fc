#include "core/values/node_writer.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/hash.h"
#include "core/lists.h"
#include "core/value.h"

namespace reknit {

// Filled in place, which is much quicker than copying one that was just made.
Node& NodeWriter::add_blank(NodeKind kind) {
  if (open_.empty()) written_.push_back({nodes_.size()});
  Node& node = nodes_.emplace_back();
  node.kind = kind;
  node.name = name_;
  name_ = {};
  return node;
}

void NodeWriter::add(Node node) {
  Node& added = add_blank(node.kind);
  node.name = added.name;
  added = node;
}

std::string_view NodeWriter::keep(std::string_view text) {
  text_bytes_ += text.size();
  return text.empty() ? std::string_view() : texts_.keep(text);
}

void NodeWriter::digits(std::string_view number) {
  const auto fits = [&](auto& value) {
    const auto [stop, failure] = std::from_chars(number.begin(), number.end(), value);
    return failure == std::errc() && stop == number.end();
  };
  std::int64_t whole = 0;
  if (fits(whole)) return integer(whole);
  double nearest = 0;
  if (number.find('.') == std::string_view::npos || !fits(nearest))
    return add({.kind = NodeKind::huge_number, .text = keep(number)});
  add({.kind = NodeKind::real, .form = NodeForm::decimal, .text = keep(number), .real = nearest});
}

void NodeWriter::lasting_text(std::string_view utf8) {
  if (is_among(utf8, null_values_)) return null();
  add_blank(NodeKind::text).text = utf8;
}

// Spelled as a table's are.
void NodeWriter::bytes(std::string_view raw) {
  add({.kind = NodeKind::text, .text = keep("\\x" + to_hex(raw))});
}

void NodeWriter::time(std::string_view iso) {
  Moment read;
  const Flaw flaw = read_moment(iso, read);
  flaw.empty() ? moment(read) : unreadable(flaw);
}

void NodeWriter::moment(const Moment& moment) {
  std::string& packed = texts_.buffer();
  if (const Flaw flaw = put_moment(packed, moment); !flaw.empty()) return unreadable(flaw);
  ByteReader in(packed);
  Value spelled;
  read_value(in, spelled);
  add({.kind = NodeKind::text, .form = NodeForm::time, .text = keep(spelled.text)});
}

void NodeWriter::unreadable(std::string_view reason) {
  const std::string_view field = open_.size() > 1 ? nodes_[open_[1]].name : name_;
  null();
  std::optional<Rejection>& flaw = written_.back().flaw;
  if (!flaw) flaw = {std::string(field), std::string(reason)};
}

void NodeWriter::begin(NodeKind kind) {
  add_blank(kind);
  open_.push_back(nodes_.size() - 1);
}

void NodeWriter::end() {
  nodes_[open_.back()].size = static_cast<std::uint32_t>(nodes_.size() - open_.back());
  open_.pop_back();
}

bool NodeWriter::is_full() const {
  constexpr std::size_t batch_bytes = std::size_t{1} << 20;
  return nodes_.size() * sizeof(Node) + text_bytes_ >= batch_bytes;
}

void NodeWriter::copy(const Node& value) {
  for (const Node* node = &value; node != value.next(); ++node) {
    Node own = *node;
    own.text = keep(node->text);
    own.name = keep(node->name);
    node == &value ? add(own) : nodes_.push_back(own);
  }
}

void NodeWriter::clear() {
  nodes_.clear();
  open_.clear();
  written_.clear();
  texts_.clear();
  text_bytes_ = 0;
}

void write_node(const Node& node, ValueWriter& out) {
  switch (node.kind) {
    case NodeKind::null:
      return out.null();
    case NodeKind::boolean:
      return out.boolean(node.integer != 0);
    case NodeKind::integer:
      return out.integer(node.integer);
    case NodeKind::real:
      return out.real(node.real);
    case NodeKind::huge_number:
      return out.digits(node.text);
    case NodeKind::text:
      return out.text(node.text);
    default:
      node.has_fields() ? out.begin_object() : out.begin_list();
      for (const Node& child : Children(node)) {
        if (node.has_fields()) out.name(child.name);
        write_node(child, out);
      }
      out.end();
  }
}

}  // namespace reknit
