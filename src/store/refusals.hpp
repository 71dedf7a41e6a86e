#pragma once

#include <fmt/format.h>

#include <infuse/outcome.hpp>

#include "base/element.hpp"
#include "base/values.hpp"

namespace infuse::store {

/// A refusal, and where it belongs among the other results of its part.
struct PlacedRefusal {
  Refusal refusal;
  std::size_t steps_before = 0;
  std::size_t verdicts_before = 0;
  Time instant;
};

/// Its `index` is for the caller to fill in.
inline Refusal refuse(Refusal::Reason reason, const Label& label, std::string message, std::string field = {}) {
  return {reason, std::nullopt, base::id_text(label.id), label.tag, std::move(field), std::move(message)};
}

inline Label label_of(const base::Element& element) { return {element.id, element.tag}; }

inline Refusal refuse_for_room(const Label& label, std::size_t limit) {
  return refuse(Refusal::Reason::too_many_elements, label,
                fmt::format("it would pass the limit of {} live elements", limit));
}

}  // namespace infuse::store
