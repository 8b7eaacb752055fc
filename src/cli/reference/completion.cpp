#include <fmt/format.h>

#include "cli/reference/usage.h"

namespace reknit::cli {
namespace {

using Takes = Argument::Takes;

// In double quotes, which the three shells read alike if there is no backquote.
std::string shell_text(std::string text) {
  std::erase(text, '`');
  return '"' + backslashed(text, "\"\\$") + '"';
}

std::string bash_action(const Argument& argument) {
  if (argument.takes == Takes::file) return "compopt -o default";
  if (argument.takes == Takes::folder) return "compopt -o dirnames";
  return fmt::format("words='{}'", fmt::join(argument.choices, " "));
}

// The cases of one command: a flag's value, a flag, and any other word.
std::string bash_cases(const Usage& command, const std::string& other_word) {
  std::string cases;
  std::vector<std::string> spellings;
  for (const Argument& flag : command.flags) {
    spellings.insert(spellings.end(), flag.spellings.begin(), flag.spellings.end());
    if (flag.takes == Takes::nothing) continue;
    cases +=
        fmt::format("        {},*) {} ;;\n", fmt::join(flag.spellings, ",* | "), bash_action(flag));
  }
  return fmt::format(
      "      case $previous,$word in\n{}        *,-*) words='{}' ;;\n        *) {} ;;\n"
      "      esac ;;\n",
      cases, fmt::join(spellings, " "), other_word);
}

std::string zsh_action(const Argument& argument) {
  if (argument.takes == Takes::file) return "_files";
  if (argument.takes == Takes::folder) return "_files -/";
  return argument.choices.empty() ? " " : fmt::format("({})", fmt::join(argument.choices, " "));
}

std::string zsh_arguments(const Usage& command) {
  std::string line = "_arguments -S";
  const auto add = [&](const std::string& spec) { line += " \\\n      " + shell_text(spec); };
  const auto value = [](const Argument& argument) {
    return fmt::format(":{}:{}", argument.placeholder, zsh_action(argument));
  };
  for (const Argument& flag : command.flags) {
    const bool has_value = flag.takes != Takes::nothing;
    for (const std::string& spelling : flag.spellings) {
      add(fmt::format("{}{}{}[{}]{}", has_value ? "*" : "", spelling,
                      has_value && spelling.starts_with("--") ? "=" : "",
                      backslashed(flag.purpose, "[]"), has_value ? value(flag) : ""));
    }
  }
  for (const Argument& word : command.words) add((word.repeats ? "*" : "") + value(word));
  return line;
}

std::string fish_action(const Argument& argument) {
  if (argument.takes == Takes::nothing) return "";
  if (argument.takes == Takes::file) return " -r -F";
  if (argument.takes == Takes::folder) return " -x -a '(__fish_complete_directories)'";
  return fmt::format(" -x -a '{}'", fmt::join(argument.choices, " "));
}

std::string fish_lines(const std::string& start, const Usage& command) {
  std::string lines;
  for (const Argument& flag : command.flags) {
    lines += start;
    for (const std::string& spelling : flag.spellings) {
      lines +=
          spelling.starts_with("--") ? " -l " + spelling.substr(2) : " -s " + spelling.substr(1);
    }
    lines += fmt::format("{} -d {}\n", fish_action(flag), shell_text(flag.purpose));
  }
  if (!command.words.empty()) lines += start + fish_action(command.words.front()) + "\n";
  return lines;
}

}  // namespace

std::string bash_completion(const Usage& program) {
  std::string cases;
  Argument names;
  for (const Usage& command : program.commands) {
    names.choices.push_back(command.name);
    const std::string word = bash_action(command.words.empty() ? Argument() : command.words[0]);
    cases += fmt::format("    {})\n{}", command.name, bash_cases(command, word));
  }
  return fmt::format(R"(_reknit() {{
  local word=$2 previous=$3 command= words=
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
  [[ ${{1##*/}} == ingest ]] && command=ingest
  # Bash cuts --flag=value into three words.
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case $command in
{}    '')
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _reknit reknit ingest
)",
                     cases, bash_cases(program, bash_action(names)));
}

std::string zsh_completion(const Usage& program) {
  std::string names;
  std::string cases;
  for (const Usage& command : program.commands) {
    names += "\n      " + shell_text(command.name + ":" + command.purpose);
    cases += fmt::format("    {}) {} ;;\n", command.name, zsh_arguments(command));
  }
  return fmt::format(R"(#compdef reknit ingest
_reknit() {{
  if [[ $service == reknit ]] && ((CURRENT == 2)); then
    local -a names=({})
    if [[ $PREFIX == -* ]]; then
      {}
    else
      _describe command names
    fi
    return
  fi
  [[ $service == reknit ]] && shift words && ((CURRENT--))
  case ${{words[1]:t}} in
{}  esac
}}
# The file works both from a folder of fpath and when it is sourced.
if [[ $funcstack[1] == _reknit ]]; then _reknit "$@"; else compdef _reknit reknit ingest; fi
)",
                     names, zsh_arguments(program), cases);
}

std::string fish_completion(const Usage& program) {
  const std::string first_word = "complete -c reknit -n __fish_use_subcommand";
  std::string script = "complete -c reknit -f\ncomplete -c ingest -f\n";
  script += fish_lines(first_word, program);
  for (const Usage& command : program.commands) {
    script +=
        fmt::format("{} -a {} -d {}\n", first_word, command.name, shell_text(command.purpose));
    script += fish_lines(
        fmt::format("complete -c reknit -n 'contains -- {} (commandline -opc)[2]'", command.name),
        command);
    if (command.name == "ingest") script += fish_lines("complete -c ingest", command);
  }
  return script;
}

}  // namespace reknit::cli
