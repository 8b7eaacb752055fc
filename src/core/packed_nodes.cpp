#include "core/packed_nodes.h"

#include <bit>

namespace reknit {
namespace {

constexpr int form_shift = 4;

void put_one_node(std::string& row, std::string_view name, const Node& node) {
  row.push_back(
      static_cast<char>(static_cast<int>(node.form) << form_shift | static_cast<int>(node.kind)));
  put_sized(row, name);
  put_sized(row, node.text);
  if (node.kind == NodeKind::real) {
    put_fixed(row, std::bit_cast<std::uint64_t>(node.real), sizeof(double));
  } else if (node.kind == NodeKind::integer || node.kind == NodeKind::boolean) {
    put_signed(row, node.integer);
  } else if (node.kind == NodeKind::list || node.has_fields()) {
    put_varint(row, node.size);
  }
}

void add_nodes_of(const Value& value, std::vector<Node>& nodes) {
  const std::size_t place = nodes.size();
  switch (value.kind) {
    case ValueKind::null:
      nodes.emplace_back();
      break;
    case ValueKind::boolean:
      nodes.push_back({.kind = NodeKind::boolean, .integer = value.integer});
      break;
    case ValueKind::integer:
      nodes.push_back({.kind = NodeKind::integer, .integer = value.integer});
      break;
    case ValueKind::real:
      nodes.push_back({.kind = NodeKind::real, .real = value.real});
      break;
    case ValueKind::time:
      nodes.push_back({.kind = NodeKind::text, .form = NodeForm::time, .text = value.text});
      break;
    case ValueKind::text:
      nodes.push_back({.kind = NodeKind::text, .text = value.text});
      break;
    case ValueKind::list:
      nodes.push_back({.kind = NodeKind::list});
      for (const Value& item : value.items) add_nodes_of(item, nodes);
      nodes[place].size = static_cast<std::uint32_t>(nodes.size() - place);
      break;
  }
}

}  // namespace

void put_field(std::string& row, std::string_view name, const Node& node) {
  put_one_node(row, name, node);
  for (const Node* inner = node.first_child(); inner != node.next(); ++inner)
    put_one_node(row, inner->name, *inner);
}

void put_field(std::string& row, std::string_view name, const Value& value) {
  std::vector<Node> nodes;
  add_nodes_of(value, nodes);
  put_field(row, name, nodes.front());
}

void unpack_row(std::string_view row, std::vector<Node>& nodes) {
  nodes.assign(1, {.kind = NodeKind::object});
  for (ByteReader in(row); !in.done();) {
    Node& node = nodes.emplace_back();
    const std::uint8_t tag = in.byte();
    node.kind = static_cast<NodeKind>(tag & ((1 << form_shift) - 1));
    node.form = static_cast<NodeForm>(tag >> form_shift);
    node.name = in.sized();
    node.text = in.sized();
    if (node.kind == NodeKind::real) {
      node.real = std::bit_cast<double>(in.fixed(sizeof(double)));
    } else if (node.kind == NodeKind::integer || node.kind == NodeKind::boolean) {
      node.integer = in.signed_varint();
    } else if (node.kind == NodeKind::list || node.has_fields()) {
      node.size = static_cast<std::uint32_t>(in.varint());
    }
  }
  nodes.front().size = static_cast<std::uint32_t>(nodes.size());
}

}  // namespace reknit
