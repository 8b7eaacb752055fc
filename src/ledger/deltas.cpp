#include "ledger/deltas.h"

#include "core/lookup.h"
#include "core/properties.h"

namespace reknit {
namespace {

// Vertices sort before edges, so each part is a stretch of the claims.
std::string_view part_of(std::string_view claims, Deltas::Part part) {
  ByteReader in(claims);
  while (!in.done() && !is_edge(ByteReader(in).sized())) take_claim(in);
  return part == Deltas::Part::edges ? in.rest()
                                     : claims.substr(0, claims.size() - in.rest().size());
}

}  // namespace

bool awaits_any(std::string_view claims) {
  for (ByteReader in(claims); !in.done();) {
    const Claim claim = take_claim(in);
    if (claim.has(claim::awaits)) return true;
    if (is_edge(claim.element)) break;
  }
  return false;
}

Layer layer_of(const Claim& claim) {
  return claim.has(claim::attached) ? Layer::attached
         : claim.has(claim::unique) ? Layer::unique
                                    : Layer::merged;
}

void put_rank(std::string& key, std::string_view owner_id, const Owner& owner, const Claim& claim) {
  const Layer layer = layer_of(claim);
  const std::size_t rank_start = key.size();
  put_integer(key, static_cast<std::int64_t>(claim.upsert_epoch));
  // What was adopted has no place, and yields to every resource.
  const bool is_last = owner.digest.place == 0 && layer == Layer::unique;
  put_fixed(key, is_last ? UINT16_MAX : owner.digest.place, 2);
  begin_list(key);
  key.append(owner.order);
  end_list(key);
  const bool is_its_own_owner = owner_id.substr(resource_id_size) == claim.element;
  key.append(is_its_own_owner ? owner_id.substr(0, resource_id_size) : owner_id);
  for (std::size_t place = rank_start; place < key.size() && layer != Layer::unique; ++place) {
    key[place] = static_cast<char>(~key[place]);
  }
}

Delta Delta::at(const SortedReader& reader) {
  ByteReader in(reader.value());
  return {static_cast<Delta::Kind>(in.byte()), static_cast<ResourceId>(in.varint()),
          reader.key().substr(0, in.varint()), in.rest()};
}

void Deltas::emit(std::string_view key, const Delta& delta) {
  value_.assign(1, static_cast<char>(delta.kind));
  put_varint(value_, index_of(delta.resource));
  put_varint(value_, delta.element.size());
  value_.append(delta.properties);
  Sorter& sorter = is_edge(key)      ? edges_
                   : !is_vertex(key) ? edge_ids_
                   : is_lookup(key)  ? lookups_
                                     : vertices_;
  sorter.add(key, value_);
}

void Deltas::add(Delta::Kind kind, std::string_view element, ResourceId resource) {
  emit(element, {kind, resource, element});
}

void Deltas::add_wait(Delta::Kind kind, std::string_view vertex, std::string_view owner_id) {
  key_.assign(vertex).append(1, wait_mark).append(owner_id);
  emit(key_, {kind, resource_of(owner_id), vertex});
}

void Deltas::add_match(std::string_view lookup, std::string_view key, std::string_view value) {
  key_.assign(lookup).append(1, valued_mark).append(key);
  emit(key_, {Delta::Kind::put_values, {}, lookup, value});
}

void Deltas::diff(std::string_view owner_id, const Owner& before, const Owner& after, Part part) {
  const bool has_same_rank =
      before.digest.place == after.digest.place && before.order == after.order;
  const bool has_same_hash =
      before.digest.hash_property == after.digest.hash_property &&
      (!after.digest.hash_property || before.digest.content == after.digest.content);
  const auto diff_element = [&](std::string_view old_claims, std::string_view new_claims) {
    if (old_claims == new_claims) {
      ByteReader in(new_claims);
      const Claim claim = take_claim(in);
      const bool carries_hash = claim.has(claim::own) && after.digest.hash_property;
      const bool keeps_rank = has_same_rank || (claim.properties.empty() && !carries_hash);
      if (keeps_rank && (has_same_hash || !claim.has(claim::own))) return;
    }
    add_claims(owner_id, before, old_claims, false);
    add_claims(owner_id, after, new_claims, true);

    const bool awaited = awaits_any(old_claims);
    if (awaited != awaits_any(new_claims)) {
      add_wait(awaited ? Delta::Kind::drop_wait : Delta::Kind::add_wait,
               ByteReader(awaited ? old_claims : new_claims).sized(), owner_id);
    }
  };
  zip_claims(part_of(before.claims, part), part_of(after.claims, part), diff_element);
}

void Deltas::add_claims(std::string_view owner_id, const Owner& owner, std::string_view claims,
                        bool is_added) {
  const ResourceId resource = owner.digest.resource;
  for_each_claim(claims, [&](const Claim& claim) {
    if (is_lookup(claim.element)) return;
    if (claim.has(claim::own) && owner.digest.hash_property) {
      std::string properties;
      put_property(properties, *owner.digest.hash_property, {});
      put_text(properties, owner.digest.sync_hash());
      // The hash must show even where another record's values win.
      if (!claim.has(claim::unique)) overlay_properties(properties, claim.properties);
      add_values(owner_id, owner, {claim.element, claim.flags & ~claim::unique, 0, properties},
                 is_added);
      if (claim.has(claim::unique) && !claim.properties.empty())
        add_values(owner_id, owner, claim, is_added);
    } else if (!claim.properties.empty()) {
      add_values(owner_id, owner, claim, is_added);
    } else if (claim.has(claim::own)) {
      add(is_added ? Delta::Kind::add_own : Delta::Kind::drop_own, claim.element, resource);
    } else if (claim.has(claim::declares) || is_edge(claim.element)) {
      add(is_added ? Delta::Kind::add_declaration : Delta::Kind::drop_declaration, claim.element,
          resource);
    } else if (claim.has(claim::creates)) {
      add(is_added ? Delta::Kind::add_mention : Delta::Kind::drop_mention, claim.element, resource);
    }
  });
}

// Claims that give the same properties lie together, with the winner first. So the fold reads one
// row for each set of properties, however many owners share the element.
void Deltas::add_values(std::string_view owner_id, const Owner& owner, const Claim& claim,
                        bool is_added) {
  const Layer layer = layer_of(claim);
  property_set_.assign(1, static_cast<char>(layer));
  for (PropertyReader property(claim.properties); property.valid() && layer != Layer::unique;
       property.next()) {
    put_varint(property_set_, index_of(property.id()));
    // No set overrides another, so the fold must read each one that differs.
    if (is_set(property.value())) property_set_.append(bytes_of(digest_of(property.value())));
  }
  key_.assign(claim.element).push_back(valued_mark);
  put_sized(key_, property_set_);

  put_rank(key_, owner_id, owner, claim);

  const Delta::Kind put =
      claim.has(claim::disputed) ? Delta::Kind::put_disputed_values : Delta::Kind::put_values;
  emit(key_, {is_added ? put : Delta::Kind::drop_values, owner.digest.resource, claim.element,
              is_added ? claim.properties : std::string_view()});
}

}  // namespace reknit
