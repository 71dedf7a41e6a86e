// Turns results into the structs of the C interface.
#pragma once

#include <array>
#include <memory_resource>

#include "c/calls.hpp"

namespace infuse::c {

std::int64_t microseconds_of(std::optional<Time> time);

/// What it gives lasts as long as both this and the result that it was given.
class Results {
 public:
  infuse_event of(const Event& event);
  infuse_alarm of(const Alarm& alarm);
  infuse_alarm of(const AlarmEvent& event);
  infuse_verdict of(const Verdict& verdict);
  infuse_refusal of(const Refusal& refusal);

 private:
  infuse_value of(Value value);
  infuse_record of(const Record& record);
  infuse_violation of(const Violation& violation);
  infuse_flag of(const FieldFlag& flag);

  /// The copy ends with a zero byte.
  const char* copy(std::string_view text);

  /// The items have no values yet.
  template <typename Item>
  Item* array(std::size_t count) {
    return std::pmr::polymorphic_allocator<Item>{&memory_}.allocate(count);
  }

  std::array<std::byte, 2048> first_block_;
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size(),
                                              std::pmr::new_delete_resource()};
};

}  // namespace infuse::c
