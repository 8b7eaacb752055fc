#pragma once

#include <string>
#include <vector>

#include "dice.h"

// A schema, a mapping and records, as data that both Reknit and the model can be given.
//
// Vertex type 1 is `V1`, with the key `id`, the number `n1` and the word `w1`. Edge type 1 is `e1`,
// with the number `m1`, the word `t1` and perhaps the identity `p1`. A record is one vertex, and
// under each edge type's name a list of the vertices at the far ends.
namespace reknit::simulator {

struct VertexKind {
  bool has_text_key = false;
  bool is_unique = false;
  bool has_number = true;

  bool operator==(const VertexKind&) const = default;
};

struct EdgeKind {
  int source = 0;
  int target = 0;
  bool has_identity = false;
  bool has_word = true;

  bool operator==(const EdgeKind&) const = default;
};

enum class FarEnd { declared, with_values, looked_up };
enum class OnMissing { by_default, create, defer, reject };

struct Tie {
  int edge = 0;
  int far_vertex = 0;
  bool is_outgoing = true;
  FarEnd far_end = FarEnd::declared;
  OnMissing on_missing = OnMissing::by_default;
  bool is_mapped = true;

  bool waits() const;
  bool operator==(const Tie&) const = default;
};

enum class Owning { elements, by_id, by_batch, exclusive };

struct Mapping {
  int source = 0;  // Whose records it reads, whatever its name and its place.
  std::string name;
  int vertex = 0;
  Owning owning = Owning::elements;
  bool is_ordered = false;
  bool is_mapped = true;
  std::vector<Tie> ties;

  bool can_sync() const;
  bool operator==(const Mapping&) const = default;
};

// The manifest has the types that its mapped resources and ties use.
struct World {
  std::vector<VertexKind> vertices;
  std::vector<EdgeKind> edges;
  std::vector<Mapping> mappings;

  bool has_vertex(int vertex) const;
  bool is_owned(int vertex) const;
  // Whether a manifest may say all this.
  bool is_sound() const;
  std::string key_json(int vertex, int id) const;
  std::string manifest_text() const;
  bool operator==(const World&) const = default;
};

World draw_world(Dice& dice);
World edited(const World& world, Dice& dice);

// The least run after which the graph is known again.
enum class EditNeeds { nothing, load, rebuild };
EditNeeds needs_of_edit(const World& before, const World& after, bool has_upserts);

inline constexpr std::string_view bad_number = R"("many")";

// As JSON, or empty if absent.
struct Fields {
  std::string number;
  std::string word;
};

struct Item {
  int edge = 0;
  int id = 0;
  Fields of_vertex;
  Fields of_edge;
  std::string identity;
};

// Which row it is.
struct RowKey {
  int id = 0;
  int batch = 0;
};

struct SourceRecord {
  int source = 0;
  RowKey key;
  int stamp = 0;
  Fields fields;
  std::vector<Item> items;
  bool is_unreadable = false;
};

// It has every field, whether or not the world maps it.
std::string record_json(const World& world, const Mapping& mapping, const SourceRecord& record);

}  // namespace reknit::simulator
