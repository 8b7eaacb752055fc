#include <fmt/core.h>

#include <algorithm>

#include "core/limits.h"
#include "manifest/fields.h"
#include "manifest/rgmapping/sql_tokens.h"
#include "manifest/rgmapping/table_graph.h"
#include "manifest/yaml_text.h"

namespace reknit::manifest::rgmapping {
namespace {

constexpr std::string_view statement_form =
    "write CREATE PROPERTY GRAPH name VERTEX TABLES (...) EDGE TABLES (...)";
constexpr std::string_view vertex_form =
    "write table [AS alias] [KEY (columns)] [LABEL name] [PROPERTIES (columns)]";
constexpr std::string_view edge_form =
    "write table [AS alias] [KEY (columns)] SOURCE KEY (columns) REFERENCES table DESTINATION KEY "
    "(columns) REFERENCES table [LABEL name] [PROPERTIES (columns)]";
constexpr std::string_view property_form =
    "a property is a column, or `column AS name`; compute others in a view, and map that";

class SqlReader {
 public:
  SqlReader(std::string_view text, Problems& problems)
      : tokens_(text, problems), problems_(problems) {}

  // Other statements of a script are passed over.
  TableGraph read() {
    const Position start = tokens_.peek().where;
    while (tokens_.peek().kind != Token::Kind::end) {
      const Position where = tokens_.peek().where;
      if (opens_graph()) read_graph(where);
      while (tokens_.peek().kind != Token::Kind::end && !accept(";")) tokens_.take();
    }
    if (!graph_.name) {
      problems_.fail(
          start, "this SQL has no CREATE PROPERTY GRAPH, so it is not a mapping",
          fmt::format("{}; or create the tables, and let `reknit infer` draft a manifest",
                      statement_form));
    }
    return std::move(graph_);
  }

 private:
  bool accept(std::string_view word) {
    if (!tokens_.peek().is(word)) return false;
    tokens_.take();
    return true;
  }

  [[noreturn]] void fail_for(std::string_view wanted) {
    const Token& found = tokens_.peek();
    const std::string shown = found.kind == Token::Kind::end      ? "the end of the text"
                              : found.kind == Token::Kind::string ? "a string"
                                                                  : "'" + found.text + "'";
    problems_.fail(found.where, fmt::format("expected {}, and found {}", wanted, shown),
                   std::string(form_));
  }

  void expect(std::string_view words) {
    for (const std::string& word : split(words, ' ')) {
      if (!accept(word)) fail_for(word.size() == 1 ? "'" + word + "'" : word);
    }
  }

  bool is_at_name() const {
    const Token& token = tokens_.peek();
    return token && (token.kind == Token::Kind::word || token.kind == Token::Kind::quoted_name);
  }

  Name name(std::string_view what) {
    if (!is_at_name()) fail_for(what);
    const Token token = tokens_.take();
    return {token.text, token.where};
  }

  // Its schema, which may be empty, and its own name.
  std::pair<Name, Name> qualified_name(std::string_view what) {
    std::pair<Name, Name> parts{{}, name(what)};
    while (accept(".")) parts = {parts.second, name(what)};
    return parts;
  }

  // Items in brackets. A comma may follow the last.
  template <typename Read>
  void read_list(std::string_view things, const Read& read_item) {
    const std::string_view form = form_;
    expect("(");
    std::size_t count = 0;
    do {
      if (count > 0 && tokens_.peek().is(")")) break;
      problems_.limit(++count, things, tokens_.peek().where);
      read_item();
    } while (accept(","));
    if (!accept(")")) fail_for("',' or ')'");
    form_ = form;
  }

  Names columns() {
    Names names;
    read_list("columns in one list", [&] { names.push_back(name("a column")); });
    return names;
  }

  bool opens_graph() {
    if (!accept("CREATE")) return false;
    for (const char* word : {"OR", "REPLACE", "GLOBAL", "LOCAL", "TEMP", "TEMPORARY"}) accept(word);
    return accept("PROPERTY");
  }

  void read_graph(Position where) {
    if (graph_.name) {
      problems_.fail(where, "this is a second CREATE PROPERTY GRAPH", "give each graph a file");
    }
    expect("GRAPH");
    if (accept("IF")) expect("NOT EXISTS");
    graph_.name = qualified_name("the graph's name").second;
    if (!accept("NODE")) expect("VERTEX");
    expect("TABLES");
    read_list("vertex types", [&] { read_vertex(); });
    if (accept("EDGE") || accept("RELATIONSHIP")) {
      expect("TABLES");
      read_list("edge types", [&] { read_edge(); });
    }
    if (accept("OPTIONS")) skip_brackets();
    if (tokens_.peek().kind != Token::Kind::end && !tokens_.peek().is(";"))
      fail_for("the end of the statement");
  }

  void skip_brackets() {
    expect("(");
    for (int depth = 1; depth > 0;) {
      if (tokens_.peek().kind == Token::Kind::end) fail_for("')'");
      const Token token = tokens_.take();
      depth += (token.is("(") ? 1 : 0) - (token.is(")") ? 1 : 0);
    }
  }

  // Its label is, for now, the name by which edges refer to it.
  ElementTable read_table() {
    ElementTable element;
    std::tie(element.schema, element.table) = qualified_name("a table");
    element.label = accept("AS") ? name("an alias") : element.table;
    if (accept("KEY")) element.key = columns();
    return element;
  }

  bool read_label(Name& label) {
    if (accept("DEFAULT")) {
      expect("LABEL");
    } else if (accept("LABEL")) {
      label = name("a label");
    } else {
      return false;
    }
    return true;
  }

  void read_label_and_properties(ElementTable& element) {
    const bool has_label = read_label(element.label);
    read_properties(element);
    if (!has_label) read_label(element.label);
    if (const Position where = tokens_.peek().where; read_label(element.label)) {
      problems_.fail(where, "a second label is not supported",
                     "keep one; for a second type from the same rows, list the table again with "
                     "another alias");
    }
  }

  void read_properties(ElementTable& element) {
    if (accept("NO")) return expect("PROPERTIES");
    const Position where = tokens_.peek().where;
    if (!accept("PROPERTIES")) {
      element.all_columns = element.table.where;
    } else if (accept("ARE") || tokens_.peek().is("ALL")) {
      expect("ALL COLUMNS");
      element.all_columns = where;
      if (accept("EXCEPT")) element.except = columns();
    } else {
      read_list("properties in one type", [&] {
        form_ = property_form;
        const Name column = qualified_name("a column").second;
        element.properties.push_back({accept("AS") ? name("a property") : column, column});
      });
    }
  }

  void read_vertex() {
    form_ = vertex_form;
    ElementTable vertex = read_table();
    if (const Name* first = find_name(aliases_, vertex.label.text)) {
      problems_.fail(
          vertex.label.where,
          fmt::format("the vertex table '{}' is given twice", vertex.label.text),
          fmt::format("the first is on line {}; tell them apart with AS", first->where.line));
    }
    aliases_.push_back(vertex.label);
    read_label_and_properties(vertex);
    graph_.vertices.push_back(std::move(vertex));
  }

  // By its alias, or else by its table if no other vertex type has that.
  std::optional<std::size_t> find_vertex(const Name& reference) {
    if (const Name* alias = find_name(aliases_, reference.text)) return alias - aliases_.data();
    const auto has_table = [&](const ElementTable& vertex) {
      return folded(vertex.table.text) == folded(reference.text);
    };
    const auto& vertices = graph_.vertices;
    if (std::count_if(vertices.begin(), vertices.end(), has_table) == 1)
      return std::find_if(vertices.begin(), vertices.end(), has_table) - vertices.begin();
    problems_.unknown(reference, "vertex table", texts_of(aliases_));
    return std::nullopt;
  }

  std::optional<End> read_end(std::string_view side) {
    End end{.where = tokens_.peek().where};
    expect(side);
    if (accept("KEY")) {
      end.columns = columns();
      expect("REFERENCES");
    }
    const Name reference = qualified_name("KEY or a vertex table").second;
    if (tokens_.peek().is("(")) end.referenced = columns();
    if (end.columns.empty()) {
      problems_.error(end.where, "this end does not name its columns",
                      fmt::format("files and events have no foreign keys to go by; write {} KEY "
                                  "(columns) REFERENCES {}",
                                  side, reference.text));
    }
    const std::optional<std::size_t> vertex = find_vertex(reference);
    if (!vertex || end.columns.empty()) return std::nullopt;
    end.vertex = *vertex;
    return end;
  }

  void read_edge() {
    form_ = edge_form;
    ElementTable edge = read_table();
    const std::optional<End> source = read_end("SOURCE");
    const std::optional<End> target = read_end("DESTINATION");
    read_label_and_properties(edge);
    if (source && target) graph_.edges.push_back({std::move(edge), *source, *target});
  }

  SqlTokens tokens_;
  Problems& problems_;
  TableGraph graph_;
  Names aliases_;                           // One for each vertex table.
  std::string_view form_ = statement_form;  // Of what is being read.
};

}  // namespace

TableGraph read_sql(std::string_view text, Problems& problems) {
  if (text.size() > limits::manifest_bytes) {
    problems.fail({}, fmt::format("the mapping has more than {} bytes", limits::manifest_bytes),
                  "keep only the CREATE PROPERTY GRAPH statement");
  }
  if (!is_clean_text(text)) {
    problems.fail({}, "this text is not UTF-8, or holds a NUL", "save the file as UTF-8");
  }
  return SqlReader(text, problems).read();
}

}  // namespace reknit::manifest::rgmapping
