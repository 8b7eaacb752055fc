#include "feed_reader.h"

#include "findings.h"

namespace reknit::simulator {
namespace {

// Moves past `start`, and gives what stands from there to `end`. No value of a world has either.
std::string take_between(std::string_view& rest, std::string_view start, std::string_view end) {
  const std::size_t first = rest.find(start);
  const std::size_t last = rest.find_first_of(end, first + start.size());
  if (first == std::string_view::npos || last == std::string_view::npos)
    throw Failure("the change feed has a broken line, at " + std::string(rest));
  std::string text(rest.substr(first + start.size(), last - first - start.size()));
  rest.remove_prefix(last);
  return text;
}

std::string take_fed_vertex(std::string_view& rest) {
  const std::string type = take_between(rest, R"("vertex":")", "\"");
  return type + " " + take_between(rest, R"("id":)", "}");
}

}  // namespace

void FeedReader::check(const std::string& file, const Facts& graph) {
  if (!file.starts_with(taken_)) throw Failure("the change feed has lost lines");
  for (std::string_view rest = std::string_view(file).substr(taken_.size());
       !rest.empty() && !has_gap_; rest.remove_prefix(1)) {
    take(take_between(rest, "", "\n"));
  }
  if (has_gap_) copy_ = graph;
  if (copy_ != graph)
    throw Failure("the change feed does not lead to the graph:" + differences(graph, copy_));
  taken_ = file;
  is_strict_ = true;
  has_gap_ = has_other_ledger_ = false;
}

void FeedReader::note_other_ledger(bool is_all_fed) {
  expect_repair();
  has_other_ledger_ = true;
  has_gap_ = has_gap_ || !is_all_fed;
}

void FeedReader::note_target_went_back() {
  expect_repair();
  has_gap_ = has_gap_ || has_other_ledger_;
}

void FeedReader::take(std::string_view line) {
  reach("path", "line of the change feed");
  std::string_view rest = line;
  const std::string change = take_between(rest, R"("change":")", "\"");
  Subject subject;
  if (rest.starts_with(R"(","edge")")) subject.relation = take_between(rest, R"(:")", "\"");
  subject.source = take_fed_vertex(rest);
  if (subject.is_edge()) subject.target = take_fed_vertex(rest);
  const std::string listed = take_between(rest, R"("properties":{)", "}") + ",";
  if (rest != "}}") throw Failure("the change feed has a broken line: " + std::string(line));
  Properties properties;
  for (std::string_view fields = listed; fields.size() > 1;) {
    const std::string name = take_between(fields, "\"", "\"");
    (name[0] == 'p' ? subject.identity : properties[name]) = take_between(fields, ":", ",");
  }

  const bool is_deleted = change == "deleted";
  const bool leaves_loose_end = subject.is_edge()
                                    ? !has_ends_of(copy_, subject)
                                    : is_deleted && has_edge_at(copy_, subject.source);
  const bool is_repeat =
      change == "updated" && copy_.contains(subject) && copy_[subject] == properties;
  if (is_strict_ &&
      (copy_.contains(subject) == (change == "created") || leaves_loose_end || is_repeat))
    throw Failure("the change feed has a line that does not follow: " + std::string(line));
  copy_[subject] = properties;
  if (is_deleted) copy_.erase(subject);
}

}  // namespace reknit::simulator
