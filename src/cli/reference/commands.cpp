#include "cli/reference/commands.h"

#include <CLI/App.hpp>
#include <algorithm>
#include <cctype>

#include "cli/reference/usage.h"

namespace reknit::cli {
namespace {

// The parser writes a type as "FILE", "TEXT" or, with a set of choices, "TEXT:{a,b}".
void describe_value(const CLI::Option& option, Argument& argument) {
  using enum Argument::Takes;
  const std::string type = option.get_type_name();
  const std::size_t brace = type.find('{');
  argument.placeholder = type.substr(0, type.find_first_of(":{"));
  if (argument.placeholder.empty() || option.get_positional()) {
    argument.placeholder = option.get_single_name();
    for (char& letter : argument.placeholder) letter = static_cast<char>(std::toupper(letter));
  }
  const std::vector<std::string> paths = {"FILE", "PATH", "INPUT", "MANIFEST", "SOURCE"};
  if (brace != std::string::npos) {
    argument.takes = choice;
    argument.choices = CLI::detail::split(type.substr(brace + 1, type.find('}') - brace - 1), ',');
  } else if (std::count(paths.begin(), paths.end(), argument.placeholder) > 0) {
    argument.takes = file;
  } else {
    argument.takes = argument.placeholder == "DIR" ? folder : text;
  }
}

Usage usage_of(const CLI::App& command) {
  Usage usage{.name = command.get_name(), .purpose = command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    Argument argument{.purpose = option->get_description(),
                      .is_required = option->get_required(),
                      .repeats = option->get_expected_max() > 1};
    for (const std::string& name : option->get_snames()) argument.spellings.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) argument.spellings.push_back("--" + name);
    if (option->get_items_expected_max() > 0) describe_value(*option, argument);
    (option->get_positional() ? usage.words : usage.flags).push_back(std::move(argument));
  }
  for (const CLI::App* inner : command.get_subcommands({}))
    usage.commands.push_back(usage_of(*inner));
  return usage;
}

}  // namespace

std::string backslashed(std::string_view text, std::string_view letters) {
  std::string escaped;
  for (const char letter : text) {
    if (letters.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

void add_reference_commands(CLI::App& program, std::string& printout) {
  program.add_subcommand("schema", "Print the JSON Schema of a manifest, for editors")
      ->callback([&] { printout = manifest_schema(); });

  CLI::App* completion = program.add_subcommand("completion", "Print a shell's completion script");
  const CLI::Option* shell = completion->add_option("shell", "The shell")
                                 ->check(CLI::IsMember({"bash", "zsh", "fish"}))
                                 ->required();
  completion->callback([&, shell] {
    const std::string& name = shell->results().front();
    const auto write = name == "bash"  ? bash_completion
                       : name == "zsh" ? zsh_completion
                                       : fish_completion;
    printout = write(usage_of(program));
  });

  program.add_subcommand("manual", "Print the manual page, in roff")->callback([&] {
    printout = manual_page(usage_of(program), program.version());
  });
}

}  // namespace reknit::cli
