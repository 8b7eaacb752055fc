#pragma once

#include <string_view>

#include "manifest/problems.h"

namespace reknit::manifest::rgmapping {

struct Token : Name {
  enum class Kind { end, word, quoted_name, string, symbol };
  Kind kind = Kind::end;

  // Whether it is this symbol, or this keyword in any case.
  bool is(std::string_view word) const;
};

// Cuts SQL into tokens, without its comments. Names may be quoted in the way of any dialect.
class SqlTokens {
 public:
  SqlTokens(std::string_view text, Problems& problems);

  const Token& peek() const { return next_; }
  Token take();

 private:
  void read();
  void skip_blanks();
  void read_quoted(char closer);
  bool read_dollar_quoted();
  void advance(std::size_t bytes);
  std::string_view rest() const { return text_.substr(at_.offset); }

  std::string_view text_;
  Problems& problems_;
  Position at_;
  Token next_;
};

}  // namespace reknit::manifest::rgmapping
