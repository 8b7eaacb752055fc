// Vertices that a record names by more or less than their key: versions, and lookups.

#include <fmt/core.h>

#include <algorithm>

#include "cast/caster.h"
#include "core/hash.h"
#include "core/lookup.h"

namespace reknit {

// Writes the vertex's element. Returns false if the record gives no such vertex.
bool Caster::name_vertex(FoundVertex& vertex) {
  const VertexProgram& program = *vertex.program;
  if (program.find) return name_found_vertex(vertex);
  if (!program.lookup_fields.empty() && lacks_key(vertex)) return name_keyless_vertex(vertex);
  return put_vertex_key(vertex) && (!schema_[program.type].keeps_versions() || put_version(vertex));
}

bool Caster::name_found_vertex(FoundVertex& vertex) {
  const VertexProgram& program = *vertex.program;
  const Result result = put_lookup_for(vertex, *program.find, findings_.bytes);
  if (result != Result::missing) return result == Result::value;
  const auto lacking =
      std::find_if(program.lookup_fields.begin(), program.lookup_fields.end() - 1,
                   [&](PropertyId id) { return is_empty(findings_.node(vertex, id)); });
  const std::string& field = field_of(program, *lacking).name();
  if (program.insists_on_key && has_values(program, vertex.first_node)) {
    reject(vertex.location, field, "`find` needs this field");
    result_.has_unreadable_key = true;
  } else {
    note_null_reference(program, field);
  }
  return false;
}

bool Caster::lacks_key(const FoundVertex& vertex) const {
  const VertexProgram& program = *vertex.program;
  const auto key = schema_[program.type].given_key();
  const auto is_absent = [&](PropertyId id) { return is_empty(findings_.node(vertex, id)); };
  if (program.gives_values())
    return !program.gives_owner_key && std::all_of(key.begin(), key.end(), is_absent);
  return !program.needs_key || std::any_of(key.begin(), key.end(), is_absent);
}

// It is of use only to the edges that look for it by a secondary identity.
bool Caster::name_keyless_vertex(FoundVertex& vertex) {
  const std::vector<PropertyId>& fields = vertex.program->lookup_fields;
  if (std::all_of(fields.begin(), fields.end(),
                  [&](PropertyId id) { return is_empty(findings_.node(vertex, id)); })) {
    note_null_reference(*vertex.program, field_of(*vertex.program, fields[0]).name());
    return false;
  }
  vertex.is_keyless = true;
  begin_element(findings_.bytes, vertex.program->type);
  put_integer(findings_.bytes, static_cast<std::int64_t>(findings_.vertices.size()));
  return true;
}

// Ends the key with the version's id, or turns it into a lookup of all the versions.
bool Caster::put_version(FoundVertex& vertex) {
  const VertexProgram& program = *vertex.program;
  const VertexType& type = schema_[program.type];
  std::string& out = findings_.bytes;
  const bool is_valued = has_values(program, vertex.first_node);
  const bool is_reference =
      !program.gives_values() ||
      (!is_valued && (program.stance != Stance::declares ||
                      (!type.version_key.empty() && !program.insists_on_key)));

  const Field* lacking = nullptr;
  const Result result = put_fields(vertex, type.version_key, lacking);
  if (result == Result::invalid) return false;
  if (lacking != nullptr && !(is_reference && field_values_.empty())) {
    reject(vertex.location, lacking->name(),
           fmt::format("this field of the version key of {} is missing", type.manifest_name()));
    result_.has_unreadable_key = true;
    return false;
  }
  if (result == Result::value) {
    put_text(out, to_hex(bytes_of(digest_of(field_values_))));
  } else if (is_reference) {
    const std::string key(key_of(std::string_view(out).substr(vertex.offset)));
    out.resize(vertex.offset);
    const auto fields = type.given_key();
    put_lookup(out, schema_, program.type,
               type.find_lookup({{fields.begin(), fields.end()}}).value(), key);
  } else {
    // A step that gives only the key means the first version that its record has.
    const std::uint32_t ordinal = is_valued ? versions_[out.substr(vertex.offset)]++ : 0;
    put_text(out, fmt::format("{}{:08x}", blank_version_mark, ordinal));
    result_.has_blank_version = true;
  }
  return true;
}

// Packs the values into `field_values_`. They are missing if any is, which `lacking` then names.
Caster::Result Caster::put_fields(const FoundVertex& vertex, const std::vector<PropertyId>& fields,
                                  const Field*& lacking) {
  const VertexType& type = schema_[vertex.program->type];
  field_values_.clear();
  for (const PropertyId id : fields) {
    const Field& field = field_of(*vertex.program, id);
    const Node* node = findings_.node(vertex, id);
    const Result result = is_empty(node) ? Result::missing
                                         : put(node, type.property(id), field, type.is_key(id),
                                               vertex.location, field_values_);
    if (result == Result::missing) lacking = &field;
    if (result != Result::invalid) continue;
    result_.has_unreadable_key = true;
    return result;
  }
  return lacking != nullptr || fields.empty() ? Result::missing : Result::value;
}

Caster::Result Caster::put_lookup_for(const FoundVertex& vertex, std::size_t lookup,
                                      std::string& out) {
  const VertexTypeId type = vertex.program->type;
  static const std::string partial = "a secondary identity lacked a field, and so found nothing";
  const Field* lacking = nullptr;
  const Result result = put_fields(vertex, schema_[type].lookups[lookup].fields, lacking);
  if (result == Result::missing && !field_values_.empty()) notice(partial);
  if (result == Result::value) put_lookup(out, schema_, type, lookup, field_values_);
  return result;
}

// The element at which an edge ends. Empty if the record does not say.
std::string_view Caster::element_at(const FoundVertex& vertex, const EndProgram& end,
                                    std::string& buffer) {
  buffer.clear();
  if (end.lookup) {
    put_lookup_for(vertex, *end.lookup, buffer);
    return buffer;
  }
  if (vertex.is_keyless) return {};
  const std::string_view element = findings_.element(vertex);
  if (!is_lookup(element)) return element;
  // The edge may want more or less of the answer than the vertex step does.
  const auto [lookup, values] = parts_of_lookup(schema_, element);
  const VertexTypeId type = vertex.program->type;
  const Lookup wanted{lookup.fields, false, end.on_ambiguous != OnAmbiguous::all};
  put_lookup(buffer, schema_, type, schema_[type].find_lookup(wanted).value(), values);
  return buffer;
}

// The lookup through which the ledger lends the values of what this element stands for.
std::string Caster::lender_of(std::string_view element) const {
  const VertexTypeId id{type_of(element)};
  const VertexType& type = schema_[id];
  const bool is_key = !is_lookup(element);
  Lookup wanted = is_key ? Lookup{type.key} : parts_of_lookup(schema_, element).lookup;
  wanted.carries_values = true;
  std::string lender;
  put_lookup(lender, schema_, id, type.find_lookup(wanted).value(),
             is_key ? key_of(element) : parts_of_lookup(schema_, element).values);
  return lender;
}

}  // namespace reknit
