#include "run/recognition.h"

#include <map>

#include "core/archive.h"
#include "core/hash.h"
#include "run/host_batcher.h"

namespace reknit {

std::uint64_t hash_of_casting(const Binding& binding, const TargetLimits& limits) {
  Packer packer;
  packer(binding.manifest_hash);  // A fingerprint ignores orders that can matter to a few values.
  packer(pack_schema(binding.catalog.schema), limits.key_bytes, limits.value_bytes,
         limits.holds_nul_in_text, limits.holds_null_in_lists, limits.holds_nested_lists,
         limits.holds_mixed_lists, limits.holds_blank_keys);
  for (const ResourcePlan& resource : binding.plan.resources)
    packer(resource.id, binding.catalog[resource.id].name, resource.fingerprint);
  return hash_of(packer.bytes, hash_of(source_code_digest()));
}

KnownTexts texts_worth_knowing(const std::vector<Input>& inputs, const Binding& binding,
                               const Store& store, std::size_t memory_limit_bytes) {
  // Reading an owner's digest takes about as long as casting this much.
  constexpr std::uint64_t least_bytes_per_owner = 8;
  std::map<ResourceId, std::uint64_t> bytes;
  for (const Input& input : inputs) {
    const ResourcePlan& resource = binding.plan.resources[input.resource];
    if (resource.ownership == Ownership::element || calls_host(binding.pipelines[input.resource]))
      continue;
    const bool is_whole_table = is_table(input) && input.source->shortfall().empty();
    bytes[resource.id] += is_whole_table
                              ? least_bytes_per_owner * binding.catalog[resource.id].owners
                              : input.source->size_bytes();
  }
  std::vector<ResourceId> resources;
  for (const auto& [resource, size] : bytes) {
    if (size >= least_bytes_per_owner * binding.catalog[resource].owners)
      resources.push_back(resource);
  }
  return {store, binding.catalog, resources, memory_limit_bytes / 4};
}

}  // namespace reknit
