#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/values/arena.h"
#include "core/values/moment.h"
#include "reknit/host.h"

namespace reknit {

// Builds nodes from a host's values.
class NodeWriter final : public ValueWriter {
 public:
  struct Written {
    std::size_t place = 0;
    std::optional<Rejection> flaw;  // Of the first unreadable value in it.
  };

  // Text with one of these spellings is null.
  explicit NodeWriter(std::vector<std::string> null_values = {})
      : null_values_(std::move(null_values)) {}

  void null() override { add_blank(NodeKind::null); }
  void boolean(bool value) override { add({.kind = NodeKind::boolean, .integer = value ? 1 : 0}); }
  void integer(std::int64_t value) override { add({.kind = NodeKind::integer, .integer = value}); }
  void real(double value) override { add({.kind = NodeKind::real, .real = value}); }
  void digits(std::string_view number) override;
  void text(std::string_view utf8) override { lasting_text(keep(utf8)); }
  void bytes(std::string_view raw) override;
  void time(std::string_view iso) override;
  void unreadable(std::string_view reason) override;
  void begin_list() override { begin(NodeKind::list); }
  void begin_object() override { begin(NodeKind::object); }
  void name(std::string_view utf8) override { name_ = keep(utf8); }
  void end() override;
  bool is_full() const override;

  // These two copy nothing, so the text must outlive the nodes.
  void lasting_text(std::string_view utf8);
  void lasting_name(std::string_view utf8) { name_ = utf8; }
  void moment(const Moment& moment);
  // Adds the value exactly as it is, with its own copy of all text.
  void copy(const Node& value);

  // The outermost values. A node lasts until more is written.
  const std::vector<Written>& written() const { return written_; }
  const Node& node_of(const Written& value) const { return nodes_[value.place]; }
  void clear();

 private:
  Node& add_blank(NodeKind kind);
  void add(Node node);
  void begin(NodeKind kind);
  std::string_view keep(std::string_view text);

  std::vector<std::string> null_values_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> open_;
  std::vector<Written> written_;
  std::string_view name_;
  Arena texts_;
  std::size_t text_bytes_ = 0;
};

// As JSON would give it: a time is text, and a decimal is a real.
void write_node(const Node& node, ValueWriter& out);

}  // namespace reknit
