#pragma once

#include <string>
#include <string_view>

#include "reknit/host.h"

// A host's column may hold values of any type side by side, which Arrow would coerce to one. Such a
// column travels as binary, and each cell is a *tape* of the calls that write its value.
namespace reknit {

inline constexpr std::string_view tape_extension_name = "reknit.tape";

// NaN is taken for a missing value, as it is in the frames that have such columns.
class TapeWriter final : public ValueWriter {
 public:
  void null() override;
  void boolean(bool value) override;
  void integer(std::int64_t value) override;
  void real(double value) override;
  void digits(std::string_view number) override;
  void text(std::string_view utf8) override;
  void bytes(std::string_view raw) override;
  void time(std::string_view iso) override;
  void unreadable(std::string_view reason) override;
  void begin_list() override;
  void begin_object() override;
  void name(std::string_view utf8) override;
  void end() override;

  std::string tape;
};

// Writes one value, which is unreadable if no TapeWriter made these bytes.
void replay_tape(std::string_view tape, ValueWriter& out);

}  // namespace reknit
