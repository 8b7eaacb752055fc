#include "target/falkordb/scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace reknit::falkordb {
namespace {

using cypher::Record;
using cypher::ScanShape;

// The most ids in a range, and edges in a group, that one query goes through.
constexpr std::int64_t group_size = 4'000;
constexpr std::int64_t first_page_rows = 16;
constexpr std::size_t page_bytes = std::size_t{1} << 20;

constexpr std::string_view is_plain = "typeof(v) IN ['String', 'Integer', 'Boolean']";

// Turns a value `x` into one that a reply can carry whole. A real would lose all but 15 digits, so
// it becomes the text "r<m> <h>", where it is the integer m times 4 to the h; scaling by a power of
// two is exact. Other text gets an "s" in front. Types that Reknit does not write become text, and
// so do inner lists, which hiredis cannot read at that depth. CASE computes all its branches, so
// what could fail on some type is in a comprehension that filters on it.
constexpr std::string_view carried =
    "coalesce("
    "[f IN [x] WHERE typeof(f) = 'Float' | "
    "[h IN [floor((log(abs(f)) / log(2) - 55) / 2)] WHERE h > -600 AND h < 600 | "
    "'r' + toInteger(f * pow(2, -h) * pow(2, -h)) + ' ' + toInteger(h)][0]][0], "
    "[l IN [x] WHERE typeof(l) = 'List' | 's[' + "
    "string.join([y IN l | coalesce(toStringOrNull(y), typeof(y))], ', ') + ']'][0], "
    "CASE WHEN typeof(x) IN ['Integer', 'Float', 'Boolean', 'Null'] THEN x "
    "ELSE 's' + coalesce(toStringOrNull(x), typeof(x)) END)";

void restore(Value& value) {
  if (value.kind != ValueKind::text) return;
  if (!value.text.starts_with('r')) {
    value.text.erase(0, 1);
    return;
  }
  const char* const end = value.text.data() + value.text.size();
  std::int64_t mantissa = 0;
  int half_exponent = 0;
  const char* const space = std::from_chars(value.text.data() + 1, end, mantissa).ptr;
  if (space == end || std::from_chars(space + 1, end, half_exponent).ptr != end) throw_malformed();
  value = {.kind = ValueKind::real,
           .real = std::scalbln(static_cast<double>(mantissa), 2L * half_exponent)};
}

// Vertices are taken by ranges of ids. Edges are taken by groups of sources, and those of a source
// that is too much for one group by groups of its targets.
class Scan {
 public:
  Scan(GraphClient& client, const ScanShape& shape, const ElementVisitor& visit)
      : client_(client),
        shape_(shape),
        visit_(visit),
        in_range_(fmt::format("MATCH (a:{}) WHERE id(a) >= $first AND id(a) < $end WITH a",
                              shape.source_label())),
        outgoing_(fmt::format("MATCH (a)-[e:{}]->(b:{})", shape.relation(), shape.target_label())) {
  }

  void run() {
    const auto ids = client_.read_one(
        {fmt::format("MATCH (a:{}) RETURN min(id(a)), max(id(a))", shape_.source_label())});
    if (!ids || ids->at(0).kind == ValueKind::null) return;
    for (std::int64_t first = ids->at(0).integer; first <= ids->at(1).integer;
         first += group_size) {
      if (shape_.is_of_edges()) {
        visit_edges(first, first + group_size);
      } else {
        visit_matches(range(first, first + group_size), in_range_);
      }
    }
  }

 private:
  static std::string range(std::int64_t first, std::int64_t end) {
    return fmt::format("CYPHER first={} end={} ", first, end);
  }

  [[noreturn]] static void throw_changed() {
    throw Error(ErrorKind::transient, "the graph changed while it was being read",
                "run again when nothing else writes it");
  }

  Record read_one(const cypher::Statement& statement) {
    auto record = client_.read_one(statement);
    if (!record) throw_changed();
    return std::move(*record);
  }

  void visit_edges(std::int64_t first, std::int64_t end) {
    const Record sources =
        read_one({fmt::format("{} {} WITH id(a) AS source, count(e) AS degree ORDER BY source "
                              "RETURN collect(source), collect(degree)",
                              in_range_, outgoing_),
                  range(first, end)});

    std::int64_t edges = 0;
    const auto end_group = [&](std::int64_t at) {
      if (edges > 0) visit_matches(range(first, at), in_range_ + " " + outgoing_);
      first = at;
      edges = 0;
    };
    for (std::size_t index = 0; index < sources.at(0).items.size(); ++index) {
      const std::int64_t source = sources[0].items[index].integer;
      const std::int64_t degree = sources.at(1).items.at(index).integer;
      if (edges + degree > group_size) end_group(source);
      if (degree > group_size) {
        visit_hub(source);
        first = source + 1;
      } else {
        edges += degree;
      }
    }
    end_group(end);
  }

  // The ids of a hub's targets come as one text, which is far smaller than a list of them.
  void visit_hub(std::int64_t hub) {
    const std::string parameters = range(hub, hub + 1);
    const Record record =
        read_one({fmt::format("{} {} RETURN toJSON(collect(DISTINCT id(b)))", in_range_, outgoing_),
                  parameters});
    const std::string match = fmt::format(
        "{} UNWIND $targets AS target MATCH (b) WHERE id(b) = target WITH a, b MATCH "
        "(a)-[e:{}]->(b)",
        in_range_, shape_.relation());
    const std::string_view list = record.at(0).text;
    for (std::size_t start = 1; start + 1 < list.size();) {
      std::size_t stop = start;
      for (std::int64_t count = 0; count < group_size && stop + 1 < list.size(); ++count) {
        stop = std::min(list.find(',', stop + 1), list.size() - 1);
      }
      visit_matches(fmt::format("{}targets=[{}] ", parameters, list.substr(start, stop - start)),
                    match);
      start = stop + 1;
    }
  }

  // There is always a record, and each says how many matches there are, so no cut by the server
  // can pass for the end.
  void visit_matches(const std::string& parameters, const std::string& match) {
    const std::string text = fmt::format(
        "{0} WITH collect({1}) AS found WITH size(found) AS total, found[$skip..$stop] AS page "
        "UNWIND CASE size(page) WHEN 0 THEN [null] ELSE page END AS {1} WITH total, {1}{2} "
        "WITH total, keys({1}) AS names, {3} + [name IN keys({1}) | {1}[name]] AS stored "
        "RETURN total, names, [v IN stored | CASE WHEN {5} THEN v END], "
        "[v IN stored WHERE NOT {5} | [typeof(v) = 'List'] + [x IN CASE typeof(v) WHEN 'List' THEN "
        "v ELSE [v] END | {4}]]",
        match, shape_.element(), shape_.is_of_edges() ? ", startNode(e) AS a, endNode(e) AS b" : "",
        shape_.end_keys(), carried, is_plain);
    std::optional<std::int64_t> total;
    for (std::int64_t skip = 0; !total || skip < *total;) {
      auto page = client_.read(
          {text, fmt::format("{}skip={} stop={} ", parameters, skip, skip + page_rows_)});
      if (!page) throw_changed();
      if (page->rows.empty()) client_.throw_no_records();
      const std::int64_t matches = page->rows[0].at(0).integer;
      if (matches != total.value_or(matches)) throw_changed();
      if (matches == 0) return;
      total = matches;
      skip += std::ssize(page->rows);
      fit_page(*page);
      for (Record& record : page->rows) visit_record(record);
    }
  }

  void fit_page(const Records& page) {
    const std::size_t fitting =
        page.rows.size() * page_bytes / std::max<std::size_t>(page.bytes, 1);
    page_rows_ = std::clamp(static_cast<std::int64_t>(fitting), std::int64_t{1},
                            std::min(4 * page_rows_, group_size));
  }

  // A record has the plain values in their places. The others follow in a column of their own, each
  // as a flag that says whether it is a list, and then its items or itself.
  void visit_record(Record& record) {
    std::vector<Value>& names = record.at(1).items;
    std::vector<Value>& values = record.at(2).items;
    const std::size_t ends = shape_.end_key_count();
    if (values.size() != ends + names.size()) throw_malformed();
    std::size_t others = 0;
    for (Value& value : values) {
      if (value.kind != ValueKind::null) continue;
      Value& other = record.at(3).items.at(others++);
      for (Value& item : other.items) restore(item);
      const bool is_list = other.items.at(0).integer != 0;
      other.items.erase(other.items.begin());
      value = std::move(is_list ? other : other.items.at(0));
    }
    element_.properties.clear();
    for (std::size_t index = 0; index < names.size(); ++index) {
      element_.properties.emplace_back(std::move(names[index].text),
                                       std::move(values[ends + index]));
    }
    if (shape_.complete(std::span(values).first(ends), element_)) visit_(element_);
  }

  GraphClient& client_;
  const ScanShape& shape_;
  const ElementVisitor& visit_;
  std::string in_range_;
  std::string outgoing_;
  std::int64_t page_rows_ = first_page_rows;
  StoredElement element_;
};

}  // namespace

void scan_pages(GraphClient& client, const ScanShape& shape, const ElementVisitor& visit) {
  Scan(client, shape, visit).run();
}

}  // namespace reknit::falkordb
