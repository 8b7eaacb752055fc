// The vertex types stand in one column, each above a line for each edge type that leaves it. The
// lines run to a lane on the right, which leads to their target. So no label meets another,
// whatever the schema, and the drawing is as narrow as a phone.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/lists.h"
#include "core/text.h"
#include "run/page/html.h"

namespace reknit::page {
namespace {

constexpr int box_width = 250;
constexpr int box_height = 36;
constexpr int line_pitch = 26;
constexpr int box_gap = 18;
constexpr int lane_pitch = 14;
constexpr int trunk_x = 14;
constexpr int bend = 6;
constexpr int hues = 6;
constexpr std::size_t most_lines_per_type = 25;

struct Line {
  const Status::EdgeCount* edge = nullptr;
  int y = 0;
};

struct Box {
  const Status::VertexCount* vertex = nullptr;
  std::vector<Line> lines;
  std::size_t undrawn_lines = 0;
  int y = 0;
  int hue = 0;
  // The stretch of the lane that leads here.
  int top = 0;
  int bottom = 0;
  int lane_x = 0;

  int middle() const { return y + box_height / 2; }
};

using Boxes = std::map<std::string, Box>;

// Each type is followed by its targets, which keeps the lanes short.
std::vector<Box*> in_reading_order(const Status& status, Boxes& boxes) {
  std::vector<Box*> order;
  for (const Status::VertexCount& vertex : status.vertices) {
    for (std::vector<Box*> stack = {&boxes.at(vertex.type)}; !stack.empty();) {
      Box* box = stack.back();
      stack.pop_back();
      if (is_among(box, order)) continue;
      order.push_back(box);
      for (const Line& line : std::views::reverse(box->lines))
        stack.push_back(&boxes.at(line.edge->target));
    }
  }
  return order;
}

// Returns the height.
int place_rows(const std::vector<Box*>& order, Boxes& boxes) {
  int y = 2;
  int hue = 0;
  for (Box* box : order) {
    box->y = y;
    box->top = box->bottom = box->middle();
    box->hue = hue++ % hues;
    y += box_height;
    for (Line& line : box->lines) line.y = y += line_pitch;
    y += box_gap + (box->undrawn_lines > 0 ? line_pitch : 0);
  }
  for (const Box* box : order) {
    for (const Line& line : box->lines) {
      Box& target = boxes.at(line.edge->target);
      target.top = std::min(target.top, line.y);
      target.bottom = std::max(target.bottom, line.y);
    }
  }
  return y;
}

// The shortest stretches take the inner lanes. Returns the width.
int place_lanes(std::vector<Box*> boxes) {
  std::erase_if(boxes, [](const Box* box) { return box->top == box->bottom; });
  std::stable_sort(boxes.begin(), boxes.end(), [](const Box* left, const Box* right) {
    return left->bottom - left->top < right->bottom - right->top;
  });
  int width = box_width;
  for (auto box = boxes.begin(); box != boxes.end(); ++box) {
    std::vector<int> taken;
    for (auto other = boxes.begin(); other != box; ++other) {
      if ((*other)->top <= (*box)->bottom && (*box)->top <= (*other)->bottom)
        taken.push_back((*other)->lane_x);
    }
    std::sort(taken.begin(), taken.end());
    int x = box_width + 2 * lane_pitch;
    for (const int other : taken) x += other == x ? lane_pitch : 0;
    (*box)->lane_x = x;
    width = std::max(width, x);
  }
  return width + 4;
}

// A name on the left, cut off before the count on the right.
std::string label(int x, int y, std::string_view name, std::uint64_t count) {
  constexpr int digit_width = 9;
  constexpr int margin = 10;
  const std::string number = grouped(count);
  const int room = box_width - x - 2 * margin - digit_width * static_cast<int>(number.size());
  return fmt::format(R"(<svg x="{}" y="{}" width="{}" height="22"><text y="16">{}</text></svg>)"
                     R"(<text class="n" x="{}" y="{}">{}</text>)",
                     x, y - 16, room, escaped(name), box_width - margin, y, number);
}

std::string draw_line(const Line& line, const Box& target) {
  const Status::EdgeCount& edge = *line.edge;
  const int turn = target.middle() < line.y ? -bend : bend;
  return fmt::format(
      R"(<g class="edge h{0}"><title>{1}</title><path d="M{2} {3}q0 {4} {4} {4}H{5}q{4} 0 {4} {6})"
      R"(V{7}q0 {6} -{4} {6}H{8}"/><path class="tip" d="M{9} {10}l9 -5v10z"/>{11}</g>)",
      target.hue, escaped(edge.source + " " + edge.relation + " " + edge.target), trunk_x,
      line.y - bend, bend, target.lane_x - bend, turn, target.middle() - turn, box_width + bend,
      box_width + 1, target.middle(), label(trunk_x + 10, line.y - 6, edge.relation, edge.count));
}

std::string draw_box(const Box& box) {
  std::string svg = fmt::format(
      R"(<g class="vertex h{}"><title>{}</title><rect x="1" y="{}" width="{}" height="{}" rx="8"/>{}</g>)",
      box.hue, escaped(box.vertex->type), box.y, box_width - 1, box_height,
      label(12, box.middle() + 5, box.vertex->type, box.vertex->count));
  if (box.lines.empty()) return svg;
  svg += fmt::format(R"(<path class="trunk" d="M{} {}V{}"/>)", trunk_x, box.y + box_height + 1,
                     box.lines.back().y - bend);
  if (box.undrawn_lines > 0) {
    svg += fmt::format(R"(<text x="{}" y="{}">and {} smaller</text>)", trunk_x + 10,
                       box.lines.back().y + line_pitch - 6, box.undrawn_lines);
  }
  return svg;
}

}  // namespace

std::string draw_schema(const Status& status) {
  Boxes boxes;
  for (const Status::VertexCount& vertex : status.vertices) boxes[vertex.type].vertex = &vertex;
  for (const Status::EdgeCount& edge : status.edges) {
    if (boxes.contains(edge.source) && boxes.contains(edge.target))
      boxes.at(edge.source).lines.push_back({&edge});
  }
  for (auto& [name, box] : boxes) {
    if (box.lines.size() <= most_lines_per_type) continue;
    std::stable_sort(box.lines.begin(), box.lines.end(), [](const Line& left, const Line& right) {
      return left.edge->count > right.edge->count;
    });
    box.undrawn_lines = box.lines.size() - most_lines_per_type;
    box.lines.resize(most_lines_per_type);
  }
  const std::vector<Box*> order = in_reading_order(status, boxes);
  const int height = place_rows(order, boxes);
  std::string svg = fmt::format(
      R"(<svg id="schema" width="{}" height="{}" role="img" aria-label="The schema, with counts">)",
      place_lanes(order), height);
  for (const Box* box : order) {
    svg += draw_box(*box);
    for (const Line& line : box->lines) svg += draw_line(line, boxes.at(line.edge->target));
  }
  return svg + "</svg>";
}

}  // namespace reknit::page
