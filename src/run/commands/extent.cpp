#include "run/commands/extent.h"

#include <fmt/core.h>

#include <algorithm>

#include "reknit/error.h"

namespace reknit {
namespace {

ResourceId id_of(const Input& input, const Binding& binding) {
  return binding.plan.resources[input.resource].id;
}

std::string shortfall_of(const Input& input) {
  std::string cause = input.source->shortfall();
  if (input.connector == nullptr) return cause.empty() ? "" : "its input " + cause;
  if (cause.empty() && input.connector->is_patched()) cause = "is patched";
  return cause.empty() ? "" : fmt::format("the connector '{}' {}", input.connector->label(), cause);
}

}  // namespace

void hand_back_positions(std::vector<Input>& inputs, const Binding& binding, Mode mode) {
  for (Input& input : inputs) {
    const ResourceEntry& entry = binding.catalog[id_of(input, binding)];
    // With no owners, the ledger holds nothing of what was read up to there.
    if (input.connector == nullptr || entry.owners == 0) continue;
    for (const SourcePosition& known : entry.positions) {
      const std::string& position = mode == Mode::upsert ? known.patched : known.replaced;
      if (known.connector == input.connector->hash && !position.empty())
        input.source->resume_from(position);
    }
  }
}

void take_positions(const std::vector<Input>& inputs, Binding& binding, Mode mode) {
  for (const Input& input : inputs) {
    std::vector<SourcePosition>& known = binding.catalog[id_of(input, binding)].positions;
    // A file in a connector's place changes owners behind its position.
    if (input.connector == nullptr) known.clear();
    const std::string position = input.source->position();
    if (input.connector == nullptr || position.empty()) continue;
    // A patch has a position of its own, and leaves that of the manifest's connector alone.
    std::erase_if(known, [&](const SourcePosition& entry) {
      return std::none_of(inputs.begin(), inputs.end(), [&](const Input& other) {
        return other.connector != nullptr && (entry.connector == other.connector->hash ||
                                              entry.connector == other.connector->written_hash);
      });
    });
    auto entry = std::find_if(known.begin(), known.end(), [&](const SourcePosition& candidate) {
      return candidate.connector == input.connector->hash;
    });
    if (entry == known.end()) entry = known.insert(entry, {input.connector->hash});
    entry->patched = position;
    entry->shown = input.source->shown_position();
    if (mode != Mode::upsert) entry->replaced = position;
  }
}

std::string shortfall_of(const std::vector<Input>& inputs, std::size_t resource) {
  for (const Input& input : inputs) {
    if (input.resource != resource) continue;
    if (std::string cause = shortfall_of(input); !cause.empty()) return cause;
  }
  return {};
}

void refuse_short_reads(const std::vector<Input>& inputs, const ManifestDocument& manifest,
                        const RunOptions& run) {
  if (!run.prune && !run.rebuild) return;
  for (const Input& input : inputs) {
    const std::string cause = shortfall_of(input);
    if (cause.empty()) continue;
    throw Error(ErrorKind::guard,
                fmt::format("cannot {} '{}', since {}; nothing was written",
                            run.prune ? "prune" : "rebuild",
                            manifest.resources[input.resource].name, cause),
                "only a read of everything shows what is gone: use no window and no patch, and "
                "--full to set a cursor aside");
  }
}

}  // namespace reknit
