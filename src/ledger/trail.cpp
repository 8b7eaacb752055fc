#include "ledger/trail.h"

#include <algorithm>

#include "core/properties.h"

// For each stretch, a trail has its origin unless that is the last one's, its line counted from the
// last one's, its supply and its notes. A note is the place of a folded claim and how the stretch's
// differs from it. A claim that every stretch makes as it stands has no notes.
namespace reknit {
namespace {

constexpr std::size_t most_stretches = 1000;
constexpr std::size_t most_trail_bytes = 1 << 20;

std::vector<Claim> listed_claims(std::string_view packed) {
  std::vector<Claim> claims;
  for_each_claim(packed, [&](const Claim& claim) { claims.push_back(claim); });
  return claims;
}

// A null stands for the folded value.
void put_note(std::string& notes, std::size_t place, const Claim& given, const Claim& folded) {
  std::string properties;
  zip_properties(given.properties, folded.properties, [&](PropertyId id, auto value, auto winner) {
    if (value.empty()) return;
    put_property(properties, id, value == winner ? "" : value);
    if (value == winner) put_null(properties);
  });
  put_varint(notes, place);
  put_varint(notes, given.flags ^ folded.flags);
  put_sized(notes, properties);
}

void put_noted_claim(std::string& claims, ByteReader& note, Claim claim) {
  claim.flags ^= static_cast<ClaimFlags>(note.varint());
  std::string properties;
  zip_properties(note.sized(), claim.properties, [&](PropertyId id, auto value, auto winner) {
    if (!value.empty())
      put_property(properties, id, kind_of(value) == ValueKind::null ? winner : value);
  });
  claim.properties = properties;
  put_claim(claims, claim);
}

}  // namespace

void TrailWriter::clear() {
  stretches_.clear();
  claims_.clear();
  is_too_long_ = false;
}

std::string_view TrailWriter::claims_of(const Stretch& stretch) const {
  return std::string_view(claims_).substr(stretch.start, stretch.size);
}

void TrailWriter::add(std::string_view origin, std::uint64_t line, std::string_view claims) {
  if (is_too_long_) return;
  if (!stretches_.empty() && claims_of(stretches_.back()) == claims) {
    Supply& supply = stretches_.back().supply;
    supply = {.records = supply.records + 1, .last_origin = origin, .last_line = line};
    return;
  }
  is_too_long_ =
      stretches_.size() == most_stretches || claims_.size() + claims.size() > most_trail_bytes;
  if (is_too_long_) return;
  stretches_.push_back({origin, line, {}, claims_.size(), claims.size()});
  claims_.append(claims);
}

std::string_view TrailWriter::pack(const Owner& owner) {
  if (owner.supply.records < 2 || is_too_long_ || stretches_.size() < 2) return {};
  const std::vector<Claim> folded = listed_claims(owner.claims);
  const auto place_of = [&](const Claim& claim) -> std::size_t {
    return std::ranges::lower_bound(folded, claim.element, {}, &Claim::element) - folded.begin();
  };
  std::vector<std::size_t> agreeing(folded.size());
  for_each_claim(claims_, [&](const Claim& claim) {
    const std::size_t place = place_of(claim);
    if (claim.properties == folded.at(place).properties) ++agreeing[place];
  });

  packed_.clear();
  Stretch last{owner.origin, owner.line};
  std::string notes;
  for (const Stretch& stretch : stretches_) {
    notes.clear();
    for_each_claim(claims_of(stretch), [&](const Claim& claim) {
      const std::size_t place = place_of(claim);
      if (agreeing[place] < stretches_.size()) put_note(notes, place, claim, folded[place]);
    });
    const bool goes_on = stretch.origin == last.origin;
    put_sized(packed_, goes_on ? "" : stretch.origin);
    put_varint(packed_, stretch.line - (goes_on ? last.line : 0));
    stretch.supply.put(packed_, stretch.origin);
    put_sized(packed_, notes);
    last = stretch;
  }
  return packed_;
}

void for_each_part(const Owner& owner, const std::function<void(const Owner&)>& visit) {
  if (owner.supply.trail.empty()) return visit(owner);
  const std::vector<Claim> folded = listed_claims(owner.claims);
  std::vector<bool> is_noted(folded.size());
  std::string claims;
  Owner part = owner;
  for (ByteReader trail(owner.supply.trail); !trail.done(); claims.clear()) {
    const std::string_view origin = trail.sized();
    part.line = trail.varint() + (origin.empty() ? part.line : 0);
    if (!origin.empty()) part.origin = origin;
    part.supply = Supply::take(trail, part.origin);
    part.supply.epoch = owner.supply.epoch;
    for (ByteReader notes(trail.sized()); !notes.done();) {
      const std::size_t place = notes.varint();
      put_noted_claim(claims, notes, folded.at(place));
      is_noted[place] = true;
    }
    part.claims = claims;
    visit(part);
  }

  for (std::size_t place = 0; place < folded.size(); ++place) {
    if (!is_noted[place]) put_claim(claims, folded[place]);
  }
  part = owner;
  part.claims = claims;
  part.supply.trail = {};
  visit(part);
}

}  // namespace reknit
