// Keys that a rule makes: hashes of fields, and UUIDs.

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

#include "cast/caster.h"
#include "core/functions/unicode.h"
#include "core/hash.h"
#include "core/json.h"
#include "core/values/compare.h"
#include "reknit/error.h"

namespace reknit {
namespace {

// JSON as Python writes it: with a space after each comma and colon, and nothing but ASCII.
void put_python_json(std::string& out, std::string_view compact) {
  for (bool is_in_text = false, is_escaped = false; !compact.empty();) {
    const std::int32_t character = unicode::take(compact);
    if (character > 0xffff) {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}\\u{:04x}", 0xd7c0 + (character >> 10),
                     0xdc00 + (character & 0x3ff));
    } else if (character > '~') {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", character);
    } else {
      out.push_back(static_cast<char>(character));
    }
    if (character == '"' && !is_escaped) is_in_text = !is_in_text;
    is_escaped = character == '\\' && !is_escaped;
    if (!is_in_text && (character == ',' || character == ':')) out.push_back(' ');
  }
}

void put_hex(std::string& out, std::span<const unsigned char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  for (const unsigned char byte : bytes) out.append({digits[byte >> 4], digits[byte & 15]});
}

}  // namespace

// Gives the fragment's key fields their value, unless it has nothing to make one from.
void Caster::make_key(const Fragment& fragment) {
  const VertexProgram& program = *fragment.program;
  const VertexType& type = schema_[program.type];
  const Node*& key = node_of(fragment, type.key[0]);
  const Node*& id = node_of(fragment, program.made_key);
  if (&id != &key) id = nullptr;  // It is a copy, whatever the record says.
  if (program.key_kind == KeyRule::Kind::hashed) {
    key = hashed_key(fragment);
  } else if (program.key_kind == KeyRule::Kind::blank) {
    key = derived_uuid(fragment);
  } else if (!has_key(fragment)) {
    key = has_values(program, fragment.first_node) ? derived_uuid(fragment) : nullptr;
  }
  id = key;
}

const Node* Caster::hashed_key(const Fragment& fragment) {
  const VertexType& type = schema_[fragment.program->type];
  // One that is invalid counts as given, so that the record is rejected for it.
  const auto is_given = [&](PropertyId id) {
    const Node* node = node_of(fragment, id);
    if (is_empty(node)) return false;
    const Value* value = converted(*node, type.property(id));
    return value == nullptr || value->kind != ValueKind::null;
  };
  for (const BranchProgram& branch : fragment.program->branches) {
    if (!std::all_of(branch.required.begin(), branch.required.end(), is_given)) continue;
    bool has_any = false;
    element_.clear();
    JsonObject object(element_);
    for (const auto& [name, id] : branch.fields) {
      if (!id) {
        object.text(name, branch.id);
        continue;
      }
      has_any = has_any || is_given(*id);
      const Node* node = node_of(fragment, *id);
      properties_.clear();
      const Result result = put(node, type.property(*id), field_of(*fragment.program, *id), false,
                                fragment.location, properties_);
      if (result == Result::invalid) {
        result_.has_unreadable_key = true;
        return nullptr;
      }
      if (result == Result::missing) put_null(properties_);
      ByteReader in(properties_);
      read_value(in, value_);
      put_json_value(object.field(name), value_);
    }
    object.close();
    if (!has_any) continue;

    std::string& text = arena_.buffer();
    put_python_json(text, element_);
    static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    std::array<unsigned char, 32> digest{};
    if (EVP_Digest(text.data(), text.size(), digest.data(), nullptr, sha256, nullptr) != 1) {
      throw Error(ErrorKind::internal, "OpenSSL cannot compute SHA-256");
    }
    put_hex(arena_.buffer(), digest);
    return arena_.text(text);
  }
  return nullptr;
}

// The same record gives the same UUID at the same place, so reading it again adds nothing.
const Node* Caster::derived_uuid(const Fragment& fragment) {
  std::string& text = arena_.buffer();
  if (!record_hash_) {
    const Node& root = *findings_.locations[0].object;
    record_hash_ = {content_hash(root, 0), content_hash(root, 1ULL << 32)};
  }
  for (const std::uint64_t half : *record_hash_) put_fixed(text, half, 8);
  put_sized(text, pipeline_.resource);
  put_sized(text, schema_[fragment.program->type].manifest_name());
  for (std::uint32_t place = fragment.location; place != 0;
       place = findings_.locations[place].parent) {
    put_sized(text, findings_.locations[place].name);
    put_varint(text, findings_.locations[place].index);
  }
  auto bytes = std::bit_cast<std::array<unsigned char, 16>>(digest_of(text));
  bytes[6] = (bytes[6] & 0x0f) | 0x80;  // Version 8, whose bits are the maker's own.
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  put_hex(arena_.buffer(), bytes);
  for (const std::size_t place : {8, 13, 18, 23}) text.insert(place, 1, '-');
  return arena_.text(text);
}

}  // namespace reknit
