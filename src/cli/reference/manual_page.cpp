#include <fmt/format.h>

#include "cli/reference/usage.h"

namespace reknit::cli {
namespace {

constexpr std::string_view manual_ending = R"(.SH EXIT STATUS
.IP 0
Done.
.IP 1
\fBverify\fR found differences.
.IP 2
The command line or the manifest was refused, and nothing was written.
.IP 3
Done, but some records were rejected.
.IP 4
A source, the target or the disk failed. Running again resumes.
.IP 5
A guard refused the run.
.IP 70
A bug in Reknit.
.SH SEE ALSO
The whole manual is installed in \fIshare/doc/reknit\fR.
)";

std::string roff(std::string_view text) {
  return "\\&" + backslashed(text, "\\-");
}

std::string roff_value(const Argument& argument) {
  if (argument.takes == Argument::Takes::nothing) return "";
  if (argument.choices.empty()) return fmt::format(" \\fI{}\\fR", roff(argument.placeholder));
  return " " + roff(fmt::to_string(fmt::join(argument.choices, "|")));
}

std::string roff_item(const Argument& argument) {
  const std::string names = roff(fmt::to_string(fmt::join(argument.spellings, ", ")));
  const std::string value = roff_value(argument);
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", names,
                     argument.spellings.empty() ? value.substr(1) : value, roff(argument.purpose));
}

std::string synopsis_of(const Usage& command) {
  std::string line = fmt::format("\\fBreknit {}\\fR", roff(command.name));
  for (const Argument& word : command.words) {
    const std::string value = roff_value(word).substr(1) + (word.repeats ? "..." : "");
    line += word.is_required ? " " + value : " [" + value + "]";
  }
  for (const Argument& flag : command.flags) {
    if (!flag.is_required) continue;
    line += fmt::format(" \\fB{}\\fR{}", roff(flag.spellings.front()), roff_value(flag));
  }
  return line + " [\\fIFLAGS\\fR]\n.br\n";
}

}  // namespace

std::string manual_page(const Usage& program, const std::string& version) {
  std::string synopses;
  std::string options;
  std::string commands;
  for (const Argument& flag : program.flags) options += roff_item(flag);
  for (const Usage& command : program.commands) {
    synopses += synopsis_of(command);
    commands += fmt::format(".SS {}\n{}.\n", roff(command.name), roff(command.purpose));
    for (const Argument& word : command.words) commands += roff_item(word);
    for (const Argument& flag : command.flags) {
      if (flag.spellings.back() != "--help") commands += roff_item(flag);
    }
  }
  return fmt::format(R"(.TH REKNIT 1 "" "{}" "User Commands"
.nh
.ad l
.SH NAME
reknit, ingest \- {}
.SH SYNOPSIS
{}.SH DESCRIPTION
A manifest says what the graph holds, and how records become vertices and edges.
Results go to standard output, and progress and summaries to standard error.
Brackets after a flag's description hold its default.
The program \fBingest\fR is \fBreknit ingest\fR.
.SH OPTIONS
{}.SH COMMANDS
{}{})",
                     version, roff(program.purpose), synopses, options, commands, manual_ending);
}

}  // namespace reknit::cli
