#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "facts.h"
#include "history.h"

// The rules, written the slow and obvious way: keep every claim, and rebuild from all of them.
// Nothing here uses the engine.
namespace reknit::simulator {

// What a record says of one element.
struct Statement {
  Subject subject;
  Properties properties;
  std::string awaited;  // The end without which an edge stays out.
  bool rejects = false;
  bool is_unique = false;
  int upsert = 0;  // The number of the one that gave it.

  bool is_bad() const;
  bool operator==(const Statement&) const = default;
};

struct OwnerKey {
  int source = 0;
  int number = 0;
  Subject text;

  auto operator<=>(const OwnerKey&) const = default;
};

struct Holding {
  int place = 0;
  int order = 0;
  std::vector<Statement> statements;
  std::set<std::string> lacked;  // Ends that its rejected edges have missed since it was read.

  bool operator==(const Holding&) const = default;
};

struct Reading {
  std::vector<const Mapping*> mappings;
  std::vector<Entry> entries;  // Of those alone.
  bool patches = false;
  bool prunes = false;
};

// Each that changes it is one epoch. All records that would be applied, unchanged or ignored are
// counted as applied.
class Model {
 public:
  RecordCounts read(const World& world, const Reading& reading);
  RecordCounts follow(const World& world, std::span<const Entry> events);
  void remove(const World& world, int vertex, int id);
  void retry_rejects();

  Facts graph() const;
  // Whether each owner says the same, if at another rank.
  bool has_content_of(const Model& other) const;
  bool operator==(const Model&) const = default;

 private:
  using Accepted = std::vector<std::vector<Statement>>;  // By record.

  void admit(const World& world, const Mapping& mapping, const Reading& reading,
             RecordCounts& counts, Accepted& accepted);
  void store(const OwnerKey& key, Holding holding, bool patches);
  std::set<std::string> declared() const;
  void note_lacks();

  std::map<OwnerKey, Holding> owners_;
  std::set<std::string> deleted_;
  int upserts_ = 0;
};

const Mapping& mapping_of(const World& world, int source);

}  // namespace reknit::simulator
