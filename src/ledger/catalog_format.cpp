#include "core/archive.h"
#include "ledger/catalog.h"

namespace reknit {

void fields(auto& archive, Property& property) {
  archive(property.name, property.type, property.item_type, property.dropped, property.is_sensitive,
          property.alias);
}

void fields(auto& archive, Index& index) {
  archive(index.properties);
}

void fields(auto& archive, Lookup& lookup) {
  archive(lookup.fields, lookup.carries_values, lookup.is_brief);
}

void fields(auto& archive, VertexType& type) {
  archive(type.name, type.properties, type.key, type.status, type.keeps_orphans);
  archive(type.update_strategy, type.version_key, type.lookups);
  archive(type.alias, type.indexes, type.key_recipe);
}

void fields(auto& archive, EdgeType& type) {
  archive(type.name, type.properties, type.key, type.status, type.source, type.target);
  archive(type.id, type.revision, type.replaces_on_conflict);
  archive(type.alias, type.indexes, type.key_recipe, type.is_open);
}

void fields(auto& archive, Schema& schema) {
  archive(schema.vertices, schema.edges);
}

void fields(auto& archive, SourcePosition& position) {
  archive(position.connector, position.replaced, position.patched, position.shown);
}

void fields(auto& archive, ResourceEntry& entry) {
  archive(entry.name, entry.owner_signature, entry.owners, entry.is_replaced, entry.is_free,
          entry.is_unread_since_adoption, entry.positions, entry.manifest, entry.fingerprint);
  archive(entry.following);
}

void fields(auto& archive, VertexTotals& totals) {
  archive(totals.in_graph, totals.recorded, totals.lingering, totals.built_lookups,
          totals.was_ever_recorded);
}

void fields(auto& archive, Checkpoint& checkpoint) {
  archive(checkpoint.ledger, checkpoint.epoch, checkpoint.rows);
}

void fields(auto& archive, ChangeCounts& counts) {
  archive(counts.created, counts.updated, counts.deleted);
}

void fields(auto& archive, std::pair<std::string, PropertyType>& column) {
  archive(column.first, column.second);
}

void fields(auto& archive, TableFacts& facts) {
  archive(facts.primary_key, facts.column_types, facts.spelling);
}

void fields(auto& archive, TableName& table) {
  archive(table.schema, table.name);
}

void fields(auto& archive, TableChoice& choice) {
  archive(choice.resource, choice.is_met, choice.has_all_columns, choice.facts);
}

void fields(auto& archive, Catalog& catalog) {
  archive(catalog.ledger_id, catalog.epoch, catalog.schema, catalog.resources,
          catalog.vertex_totals, catalog.edge_totals, catalog.delivered, catalog.promised,
          catalog.promised_counts.vertices, catalog.promised_counts.edges);
  archive(catalog.table_choices, catalog.provisional_types);
  archive(catalog.is_restored, catalog.first_departure, catalog.next_departure);
}

std::string Catalog::pack() const {
  return reknit::pack(*this);
}

Catalog Catalog::unpack(std::string_view bytes) {
  return reknit::unpack<Catalog>(bytes);
}

std::string pack_schema(const Schema& schema) {
  return pack(schema);
}

std::string pack_choices(const std::vector<TableChoice>& choices) {
  return pack(choices);
}

}  // namespace reknit
