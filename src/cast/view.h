#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/record.h"

namespace reknit {

// A field that a transform wrote, or hid.
struct Overlay {
  std::string_view name;
  const Node* value = nullptr;  // With none, it hides the field.
  std::uint32_t result = 0;     // The same for all that one transform wrote.
  bool is_consumed = false;     // A vertex step took it, so later ones look past it.
};

// An object, as the transforms of its level have left it. Later overlays win.
struct View {
  const Node* object = nullptr;
  std::span<const Overlay> overlays;
  bool shows_consumed = true;

  const Overlay* overlay_of(std::string_view name) const {
    const auto found = std::find_if(overlays.rbegin(), overlays.rend(), [&](const Overlay& other) {
      return other.name == name && (shows_consumed || !other.is_consumed);
    });
    return found != overlays.rend() ? &*found : nullptr;
  }

  // Calls visit(name, value) for each field.
  template <typename Visit>
  void for_each_field(const Visit& visit) const {
    if (object->has_fields()) {
      for (const Node* field = object->first_child(); field != object->next();
           field = field->next()) {
        if (overlay_of(field->name) == nullptr) visit(field->name, *field);
      }
    }
    for (const Overlay& overlay : overlays) {
      if (overlay.value != nullptr && overlay_of(overlay.name) == &overlay) {
        visit(overlay.name, *overlay.value);
      }
    }
  }
};

}  // namespace reknit
