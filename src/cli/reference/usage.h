#pragma once

#include <string>
#include <string_view>
#include <vector>

// The parser's definitions as plain data, and the texts that are made from them.
namespace reknit::cli {

// A flag, or a word that is known by its place.
struct Argument {
  enum class Takes { nothing, text, choice, file, folder };

  std::vector<std::string> spellings;  // With their dashes. None for a word.
  std::string placeholder;             // As in "FILE". Empty if it takes nothing.
  std::string purpose;
  Takes takes = Takes::nothing;
  std::vector<std::string> choices;
  bool is_required = false;
  bool repeats = false;
};

struct Usage {
  std::string name;
  std::string purpose;
  std::vector<Argument> words;
  std::vector<Argument> flags;
  std::vector<Usage> commands;
};

std::string bash_completion(const Usage& program);
std::string zsh_completion(const Usage& program);
std::string fish_completion(const Usage& program);
// In roff, for section 1.
std::string manual_page(const Usage& program, const std::string& version);
// The text of schema/manifest.schema.json, which the build compiles in.
std::string_view manifest_schema();

// Puts a backslash before each of these letters.
std::string backslashed(std::string_view text, std::string_view letters);

}  // namespace reknit::cli
