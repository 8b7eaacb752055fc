#include <algorithm>

#include "cast/caster.h"
#include "core/functions/host_functions.h"
#include "core/lists.h"
#include "core/values/compare.h"
#include "core/values/spelling.h"

namespace reknit {
namespace {

bool is_trivial(const Node& node) {
  return node.kind == NodeKind::null || (node.kind == NodeKind::text && node.text.empty());
}

// Text is read as a property of that type would read it, and other values as Python does.
const Node* with_type(const Node& node, const FieldType& wanted, char decimal, Arena& arena,
                      Flaw& flaw) {
  if (node.kind != NodeKind::text || wanted.type == PropertyType::text) {
    const Node* const argument = &node;
    flaw = "it cannot have the type that `types` gives it";
    return wanted.function->run({{&argument, 1}, Literal::null_node, arena});
  }
  const std::string_view text = without_padding(node.text);
  if (text.empty()) return &Literal::null_node;
  std::int64_t integer = 0;
  double real = 0;
  bool boolean = false;
  switch (wanted.type) {
    case PropertyType::integer:
      flaw = read_integer(text, decimal, integer);
      return flaw.empty() ? arena.integer(integer) : nullptr;
    case PropertyType::real:
      flaw = read_real(text, decimal, real);
      return flaw.empty() ? arena.real(real) : nullptr;
    default:
      flaw = read_boolean(text, boolean);
      return flaw.empty() ? arena.boolean(boolean) : nullptr;
  }
}

}  // namespace

const Node& Caster::prepare(const Record& record) {
  const Node& root = *record.root;
  if (!pipeline_.drops_trivial_fields && pipeline_.field_types.empty()) return root;
  arena_.open(root.kind);
  for (const Node& field : Children(root)) {
    if (pipeline_.drops_trivial_fields && is_trivial(field)) continue;
    const Node* value = &field;
    for (const FieldType& wanted : pipeline_.field_types) {
      if (wanted.field != field.name || field.kind == NodeKind::null) continue;
      Flaw flaw;
      value = with_type(field, wanted, decimal_, arena_, flaw);
      if (value != nullptr) continue;
      spoil(0, field.name, flaw, &field);
      value = &Literal::null_node;
    }
    arena_.add(*value, field.name);
  }
  return *arena_.finish();
}

void Caster::run_transforms(const LevelProgram& level, std::uint32_t location) {
  Location& place = findings_.locations[location];
  place.overlays_begin = place.overlays_end = static_cast<std::uint32_t>(findings_.overlays.size());
  if (host_calls_ != nullptr) host_calls_->enter_site();
  for (const TransformProgram& program : level.transforms) {
    if (host_calls_ != nullptr && host_calls_->is_waiting()) return;
    const View view = findings_.view(location);
    if (program.step.when) {
      const Node* value = program.when_field.in(view);
      if (value == nullptr || !passes_leaf(*program.step.when, *value)) continue;
    }
    written_.clear();
    if (!run_transform(program, view, location)) continue;
    // What a rename hides comes first, so that two fields can swap their names.
    for (const bool hides : {true, false}) {
      for (const Overlay& overlay : written_) {
        if ((overlay.value == nullptr) != hides) continue;
        findings_.overlays.push_back({overlay.name, overlay.value, place.overlays_end});
      }
    }
    place.overlays_end = static_cast<std::uint32_t>(findings_.overlays.size());
  }
}

bool Caster::run_transform(const TransformProgram& program, const View& view,
                           std::uint32_t location) {
  const Transform& step = program.step;
  if (step.kind == Transform::Kind::call_on_keys) return rename_keys(program, view, location);
  bool has_failed = false;
  for (std::size_t index = 0; index < step.groups.size(); ++index) {
    const Transform::Group& group = step.groups[index];
    const bool has_inputs = take_arguments(program, program.inputs[index], view, location);
    if (step.kind == Transform::Kind::rename) {
      if (!has_inputs) continue;
      written_.push_back({group.inputs[0]});
      written_.push_back({group.outputs[0], arguments_[0]});
      continue;
    }
    if (!has_inputs) return false;
    if (!step.dress_key.empty()) written_.push_back({step.dress_key, arena_.text(group.inputs[0])});
    if (program.function != nullptr) {
      const Node* result = call(program, location);
      has_failed = has_failed || result == nullptr;
      write_result(group.outputs, result != nullptr ? *result : Literal::null_node);
      continue;
    }
    for (std::size_t at = 0; at < std::min(arguments_.size(), group.outputs.size()); ++at) {
      written_.push_back({group.outputs[at], arguments_[at]});
    }
  }
  // The calls of one transform fail together.
  if (has_failed) {
    for (Overlay& overlay : written_) overlay.value = &Literal::null_node;
  }
  return true;
}

bool Caster::take_arguments(const TransformProgram& program, const std::vector<Field>& inputs,
                            const View& view, std::uint32_t location) {
  arguments_.clear();
  if (program.step.kind == Transform::Kind::call_on_view) {
    arena_.open(NodeKind::object);
    view.for_each_field([&](std::string_view name, const Node& value) { arena_.add(value, name); });
    arguments_.push_back(arena_.finish());
    return true;
  }
  for (const Field& input : inputs) {
    const Node* value = input.find(view);
    if (value == nullptr && !view.object->has_fields()) value = view.object;
    if (value == nullptr) {
      if (pipeline_.fails_fast) {
        spoil(location, input.name(), "a transform needs this field, and `fail_fast` is set");
      }
      return false;
    }
    arguments_.push_back(value);
  }
  return true;
}

// Null for a failure. Having nothing to work on gives a null node.
const Node* Caster::call(const TransformProgram& program, std::uint32_t location) {
  const auto is_null = [](const Node* argument) { return argument->kind == NodeKind::null; };
  if (std::all_of(arguments_.begin(), arguments_.end(), is_null)) return &Literal::null_node;
  const Function& function = *program.function;
  const Call made{arguments_, program.step.params.node(), arena_};
  const Node* result = host_calls_ != nullptr && function.is_hosts()
                           ? host_calls_->call(function, made)
                           : function.run(made);
  if (result != nullptr) return result;
  if (pipeline_.tolerates_transform_errors) {
    notice(program.failure);
  } else {
    const bool has_input = !program.inputs.empty() && !program.inputs[0].empty();
    spoil(location, has_input ? program.inputs[0][0].name() : std::string(), program.failure,
          arguments_[0]);
  }
  return nullptr;
}

void Caster::write_result(const std::vector<std::string>& outputs, const Node& result) {
  if (result.kind == NodeKind::null) {
    for (const std::string& output : outputs) written_.push_back({output, &result});
  } else if (outputs.empty()) {
    if (!result.has_fields()) return;
    for (const Node& field : Children(result)) written_.push_back({field.name, &field});
  } else if (result.kind == NodeKind::list) {
    const Node* item = result.first_child();
    for (auto output = outputs.begin(); output != outputs.end() && item != result.next();
         ++output, item = item->next()) {
      written_.push_back({*output, item});
    }
  } else {
    written_.push_back({outputs.back(), &result});
  }
}

bool Caster::rename_keys(const TransformProgram& program, const View& view,
                         std::uint32_t location) {
  const std::vector<std::string>& keys = program.step.keys;
  view.for_each_field([&](std::string_view name, const Node& value) {
    const bool is_listed = is_among(name, keys);
    if (is_listed == program.step.spares_keys) return;
    arguments_.assign(1, arena_.text(name));
    const Node* renamed = call(program, location);
    if (renamed != nullptr && renamed->kind == NodeKind::text)
      written_.push_back({renamed->text, &value});
  });
  return true;
}

}  // namespace reknit
