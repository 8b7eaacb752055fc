#include "source/arrow/taped_value.h"

#include <bit>
#include <cmath>

#include "core/bytes.h"
#include "reknit/error.h"
#include "source/text/json_text.h"

namespace reknit {
namespace {

enum class Taped : char {
  null,
  boolean,
  integer,
  real,
  digits,
  text,
  bytes,
  time,
  unreadable,
  list,
  object,
  name,
  end
};

std::string& mark(std::string& tape, Taped call) {
  return tape += static_cast<char>(call);
}

// A file may name the extension too, so nothing in a tape is trusted.
class Replay {
 public:
  Replay(std::string_view tape, ValueWriter& out) : in_(tape), out_(out) {}

  void write() {
    try {
      value();
    } catch (const Error&) {
      out_.unreadable("the value is damaged");
      for (; depth_ > 0; --depth_) out_.end();
    }
  }

 private:
  void value() {
    switch (const auto call = static_cast<Taped>(in_.byte())) {
      case Taped::null:
        return out_.null();
      case Taped::boolean:
        return out_.boolean(in_.byte() != 0);
      case Taped::integer:
        return out_.integer(in_.signed_varint());
      case Taped::real:
        return out_.real(std::bit_cast<double>(in_.fixed(sizeof(double))));
      case Taped::digits:
        return out_.digits(number());
      case Taped::text:
        return out_.text(text());
      case Taped::bytes:
        return out_.bytes(in_.sized());
      case Taped::time:
        return out_.time(text());
      case Taped::unreadable:
        return out_.unreadable(text());
      case Taped::list:
      case Taped::object:
        return items(call == Taped::object);
      default:
        throw_damaged();
    }
  }

  void items(bool are_named) {
    if (depth_ + 1 >= ValueWriter::most_depth) throw_damaged();  // The record is one level.
    are_named ? out_.begin_object() : out_.begin_list();
    ++depth_;
    while (!skip(Taped::end)) {
      if (skip(Taped::name) != are_named) throw_damaged();
      if (are_named) out_.name(text());
      value();
    }
    --depth_;
    out_.end();
  }

  bool skip(Taped call) {
    const bool is_next = in_.rest().starts_with(static_cast<char>(call));
    if (is_next) in_.byte();
    return is_next;
  }

  std::string_view text() {
    const std::string_view taken = in_.sized();
    if (!is_utf8(taken)) throw_damaged();
    return taken;
  }

  std::string_view number() {
    const std::string_view taken = in_.sized();
    if (taken.empty() || taken.find_first_not_of("-.0123456789") != std::string_view::npos)
      throw_damaged();
    return taken;
  }

  ByteReader in_;
  ValueWriter& out_;
  std::size_t depth_ = 0;
};

}  // namespace

void TapeWriter::null() {
  mark(tape, Taped::null);
}

void TapeWriter::boolean(bool value) {
  put_varint(mark(tape, Taped::boolean), value ? 1 : 0);
}

void TapeWriter::integer(std::int64_t value) {
  put_signed(mark(tape, Taped::integer), value);
}

void TapeWriter::real(double value) {
  if (std::isnan(value)) return null();
  put_fixed(mark(tape, Taped::real), std::bit_cast<std::uint64_t>(value), sizeof value);
}

void TapeWriter::digits(std::string_view number) {
  put_sized(mark(tape, Taped::digits), number);
}

void TapeWriter::text(std::string_view utf8) {
  put_sized(mark(tape, Taped::text), utf8);
}

void TapeWriter::bytes(std::string_view raw) {
  put_sized(mark(tape, Taped::bytes), raw);
}

void TapeWriter::time(std::string_view iso) {
  put_sized(mark(tape, Taped::time), iso);
}

void TapeWriter::unreadable(std::string_view reason) {
  put_sized(mark(tape, Taped::unreadable), reason);
}

void TapeWriter::begin_list() {
  mark(tape, Taped::list);
}

void TapeWriter::begin_object() {
  mark(tape, Taped::object);
}

void TapeWriter::name(std::string_view utf8) {
  put_sized(mark(tape, Taped::name), utf8);
}

void TapeWriter::end() {
  mark(tape, Taped::end);
}

void replay_tape(std::string_view tape, ValueWriter& out) {
  Replay(tape, out).write();
}

}  // namespace reknit
