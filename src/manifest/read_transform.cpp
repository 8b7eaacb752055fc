#include <fmt/core.h>

#include <algorithm>

#include "core/functions/functions.h"
#include "core/functions/host_functions.h"
#include "core/host.h"
#include "core/lists.h"
#include "core/text.h"
#include "manifest/read_filter.h"
#include "manifest/stages.h"

namespace reknit::manifest {
namespace {

constexpr std::string_view call_keys =
    "module foo params input output strategy input_groups output_groups dress target keys";

using Names = std::vector<std::string>;

// Reads the keys of a `call`. It may stand for several transforms, or for none if it is wrong.
class CallReader {
 public:
  CallReader(Fields& fields, Problems& problems) : fields_(fields), problems_(problems) {}

  std::vector<Transform> read() {
    read_function();
    if (fields_.choice<bool>("target", {{"values", false}, {"keys", true}}).value_or(false)) {
      read_keys();
    } else {
      read_groups();
    }
    if (fields_.is_sound()) check_arguments();
    if (!fields_.is_sound()) return {};
    return fields_.find("dress") != nullptr ? dressed() : std::vector{transform_};
  }

 private:
  enum class Strategy : std::uint8_t { single, each, all };

  void read_function() {
    if (fields_.find("dress") == nullptr || fields_.find("module") != nullptr ||
        fields_.find("foo") != nullptr) {
      fields_.require("module foo");
    }
    const Name module = fields_.name("module");
    const Name name = fields_.name("foo");
    if (!module || !name) return;
    transform_.module = module.text;
    transform_.function = name.text;
    function_ = find_function(module.text, name.text);
    if (function_ != nullptr) return read_params();
    if (current_host() != nullptr && module.text != utility_module) return read_hosts(module, name);
    Names known;
    for (const Function& function : functions_of(module.text)) known.emplace_back(function.name);
    const std::string needs_python =
        fmt::format("a manifest that names other functions is code: {}", python_package_hint);
    if (!known.empty()) {
      return fields_.error(
          name.where, fmt::format("'{}' has no built-in function '{}'", module.text, name.text),
          suggest(name.text, known) + (module.text == python_module ? "; " + needs_python : ""));
    }
    const Names modules = {std::string(utility_module), std::string(python_module)};
    const std::string guess = did_you_mean(module.text, modules);
    fields_.error(module.where, fmt::format("the module '{}' is not built in", module.text),
                  guess.empty() ? "use " + list_choices(modules) + "; " + needs_python : guess);
  }

  void read_hosts(const Name& module, const Name& name) {
    const std::string problem = current_host()->check_function(module.text, name.text);
    if (!problem.empty()) {
      return fields_.error(module.where, problem,
                           "check the names, and that the module is installed or on PYTHONPATH");
    }
    function_ = host_function(module.text, name.text);
    if (!fields_.mapping("params").empty())
      transform_.params = read_literal(*fields_.find("params"));
  }

  void read_params() {
    Names known = split(function_->params, ' ');
    Names missing;
    for (std::string& name : known) {
      if (name.ends_with('!')) missing.push_back(name.erase(name.size() - 1));
    }
    for (const auto& [key, value] : fields_.mapping("params")) {
      std::erase(missing, key->text);
      if (is_among(key->text, known)) continue;
      fields_.error(key->where,
                    fmt::format("'{}' has no parameter '{}'", function_->name, key->text),
                    known.empty() ? "remove it" : suggest(key->text, known));
    }
    if (!missing.empty() && fields_.is_sound()) {
      fields_.error(fields_.where("foo"),
                    fmt::format("'{}' needs the parameter '{}'", function_->name, missing[0]),
                    fmt::format("add 'params: {{{}: ...}}'", missing[0]));
    }
    if (const YamlNode* params = fields_.find("params")) transform_.params = read_literal(*params);
  }

  void refuse_beside(std::string_view keys, std::string_view other) {
    for (const std::string& key : split(keys, ' ')) {
      const YamlNode* value = fields_.find(key);
      if (value == nullptr || (value->is_list() && value->items.empty())) continue;
      fields_.error(value->where, fmt::format("'{}' cannot stand beside '{}'", key, other),
                    "remove one of them");
    }
  }

  void read_keys() {
    transform_.kind = Transform::Kind::call_on_keys;
    refuse_beside("input output input_groups output_groups dress", "target: keys");
    const YamlNode* keys = fields_.find("keys");
    if (keys == nullptr || keys->text == "all") return;
    if (!keys->is_mapping()) {
      transform_.keys = texts_of(fields_.names("keys"));
      transform_.spares_keys = false;
      return;
    }
    Fields chosen(keys, Place::key_choice, "mode names", problems_);
    transform_.spares_keys =
        chosen.choice<bool>("mode", {{"all", true}, {"include", false}, {"exclude", true}})
            .value_or(true);
    const YamlNode* mode = chosen.find("mode");
    if (mode != nullptr && to_lower_ascii(mode->text) != "all") {
      chosen.require("names");
      transform_.keys = texts_of(chosen.names("names"));
    } else if (!chosen.names("names").empty()) {
      chosen.error(chosen.where("names"), "'names' needs a 'mode'",
                   "add 'mode: include' or 'mode: exclude'");
    }
  }

  // One name, or a list of them in which names may repeat.
  Names names_in(std::string_view key, const YamlNode* node) {
    Names names;
    if (node == nullptr) return names;
    for (const YamlNode* item : node->is_list() ? node->items : std::vector{node})
      names.push_back(fields_.name_in(key, *item).text);
    return names;
  }

  std::vector<Names> groups_in(std::string_view key) {
    std::vector<Names> groups;
    for (const YamlNode* group : fields_.list(key)) groups.push_back(names_in(key, group));
    return groups;
  }

  void read_groups() {
    using enum Strategy;
    const Strategy strategy =
        fields_.choice<Strategy>("strategy", {{"single", single}, {"each", each}, {"all", all}})
            .value_or(single);
    const Names input = names_in("input", fields_.find("input"));
    const Names output = names_in("output", fields_.find("output"));
    std::vector<Names> inputs = groups_in("input_groups");
    std::vector<Names> outputs = groups_in("output_groups");
    if (!inputs.empty()) refuse_beside("input", "input_groups");
    if (!outputs.empty()) refuse_beside("output", "output_groups");
    if (fields_.find("keys") != nullptr)
      fields_.error(fields_.where("keys"), "'keys' needs 'target: keys'",
                    "add that, or name fields with 'input'");
    if (strategy == all) {
      refuse_beside("input input_groups output_groups dress", "strategy: all");
      transform_.kind = Transform::Kind::call_on_view;
      transform_.groups.push_back({{}, output});
      return;
    }
    if (inputs.empty() && input.empty() && fields_.is_sound()) {
      return fields_.error(fields_.where(), "a call needs 'input'",
                           "name the fields that it reads");
    }
    if (inputs.empty() && strategy == single) {
      inputs = {input};
      if (!output.empty()) outputs = {output};
    } else {
      for (const std::string& name : input) inputs.push_back({name});
      for (const std::string& name : output) outputs.push_back({name});
    }
    if (outputs.empty()) outputs = inputs;
    if (outputs.size() != inputs.size() && fields_.is_sound()) {
      return fields_.error(
          fields_.where(output.empty() ? "output_groups" : "output"),
          fmt::format("there is not one output for each of the {}", counted(inputs.size(), "call")),
          "give one for each");
    }
    for (std::size_t index = 0; index < std::min(inputs.size(), outputs.size()); ++index) {
      transform_.groups.push_back({inputs[index], outputs[index]});
    }
  }

  void check_arguments() {
    if (function_ != nullptr && function_->is_hosts()) return;
    const std::size_t wanted = function_ != nullptr ? function_->arguments : 1;
    const auto check = [&](std::size_t given) {
      if (given == wanted || !fields_.is_sound()) return;
      fields_.error(
          fields_.where("input"),
          fmt::format("'{}' takes {}, not {}", function_ != nullptr ? function_->name : "dress",
                      counted(wanted, "input"), given),
          wanted == 1 ? "add 'strategy: each' for a call on each" : "list them in 'input'");
    };
    if (transform_.kind != Transform::Kind::call) return check(1);
    for (const Transform::Group& group : transform_.groups) check(group.inputs.size());
  }

  // Each input gives a result of its own, since all have the same two fields.
  std::vector<Transform> dressed() {
    Fields dress(fields_.find("dress"), Place::dress, "key value", problems_);
    dress.require("key value");
    const Name key = dress.name("key");
    const Name value = dress.name("value");
    std::vector<Transform> transforms;
    for (const Transform::Group& group : transform_.groups) {
      Transform& one = transforms.emplace_back(transform_);
      one.dress_key = key.text;
      one.groups = {{group.inputs, {value.text}}};
    }
    return transforms;
  }

  Fields& fields_;
  Problems& problems_;
  Transform transform_;
  const Function* function_ = nullptr;
};

// The call's keys, over those of the entry that it uses. Unset if there is no such entry.
std::optional<YamlNode> with_used_entry(const YamlNode& call, const NamedTransforms& named,
                                        Problems& problems) {
  const YamlNode::Entry* use = call.find("use");
  if (use == nullptr || use->value->is_null()) return call;
  const auto found = named.find(use->value->text);
  if (found == named.end()) {
    Names known;
    for (const auto& [name, node] : named) known.push_back(name);
    problems.unknown(use->value->name(), "transform", known);
    return std::nullopt;
  }
  static const YamlNode output_key{.kind = YamlNode::Kind::scalar, .text = "output"};
  const YamlNode& entry = *found->second;
  const auto has = [](const YamlNode& node, std::string_view key) {
    return node.find(key) != nullptr && !node.find(key)->value->is_null();
  };
  const bool has_groups = has(call, "input_groups") || has(call, "output_groups");
  YamlNode merged = call;
  for (const YamlNode::Entry& own : entry.entries) {
    const std::string& key = own.key->text;
    const bool is_displaced =
        has_groups && (key == "output" || (key == "input" && has(call, "input_groups")));
    if (has_word(call_keys, key) && !has(call, key) && !is_displaced) merged.entries.push_back(own);
  }
  if (has(entry, "input") && !has(merged, "output") && !has(merged, "output_groups") &&
      !has_groups) {
    merged.entries.push_back({&output_key, entry.find("input")->value});
  }
  return merged;
}

std::optional<Filter> read_guard(const YamlNode* node, Problems& problems) {
  if (node == nullptr) return std::nullopt;
  Fields fields(node, Place::guard, "field in", problems);
  fields.require("field in");
  // Each value also counts as it is spelled, since that is how CSV gives it.
  std::deque<YamlNode> spelled;
  YamlNode values{.kind = YamlNode::Kind::list, .items = fields.list("in")};
  for (const YamlNode* value : fields.list("in")) {
    spelled.emplace_back(*value).is_quoted = true;
    values.items.push_back(&spelled.back());
  }
  return Filter{Filter::Operator::in, fields.name("field").text, read_literal(values)};
}

}  // namespace

NamedTransforms read_named_transforms(Fields& model, Problems& problems) {
  NamedTransforms named;
  for (const YamlNode* node : model.list("transforms")) {
    Fields fields(node, Place::call, fmt::format("name {}", call_keys), problems);
    fields.require("name");
    const Name name = fields.name("name");
    if (!name) continue;
    const auto [first, is_new] = named.emplace(name.text, node);
    if (!is_new) problems.repeated(name, "the transform", first->second->where);
  }
  return named;
}

bool read_transform(const YamlNode& node, const Path& path, const NamedTransforms& named,
                    DraftResource& resource, Problems& problems) {
  Fields fields(&node, Place::transform_step, "rename call when", problems);
  const YamlNode* call = fields.find("call");
  if ((call != nullptr) == (fields.find("rename") != nullptr)) {
    if (fields.is_sound())
      fields.error(node.where, "a transform has either 'rename' or 'call'",
                   "write one step for each");
    return false;
  }
  std::vector<Transform> transforms;
  if (call == nullptr) {
    Transform& rename = transforms.emplace_back(Transform{Transform::Kind::rename});
    for (const auto& [from, to] : fields.pairs("rename"))
      rename.groups.push_back({{from.text}, {to.text}});
  } else if (const std::optional<YamlNode> merged = with_used_entry(*call, named, problems)) {
    Fields call_fields(&*merged, Place::call, fmt::format("{} use", call_keys), problems);
    transforms = CallReader(call_fields, problems).read();
  }
  const std::optional<Filter> guard = read_guard(fields.find("when"), problems);
  for (Transform& transform : transforms) {
    transform.when = guard;
    resource.transforms.push_back({transform, path, node.where});
  }
  return fields.is_sound() && !transforms.empty();
}

}  // namespace reknit::manifest
