// When a record of each key last left a window. A late record looks here to see whether it has missed one.
//
// Its size is fixed, so keys share slots. A slot knows the last key that used it, and the last departure of any other
// key. So it never overlooks a departure, and reports one too many only if two other keys used the slot while a record
// was late.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "base/values.hpp"

namespace infuse::window {

class DepartureLog {
 public:
  struct Slot {
    std::uint64_t hash = 0;
    Time own = Time::min();     ///< The last departure of the key with that hash.
    Time others = Time::min();  ///< The last departure of any other key.
  };

  struct Saved {
    std::uint64_t hash_check = 0;  ///< It tells whether the restoring platform hashes as the saving one did.
    std::vector<Slot> slots;
  };

  void note(std::uint64_t hash, Time time) {
    if (slots_.empty()) slots_ = all_slots();
    Slot& slot = slots_[hash % slot_count];

    // `own` is the latest departure of all, so it bounds the others'. A branch here would often be mispredicted.
    const std::array others{slot.own, slot.others};
    slot = {hash, std::max(slot.own, time), others[slot.hash == hash ? 1 : 0]};
  }

  /// Takes it that a record of every key has left at this time.
  void note_for_every_key(Time time) {
    slots_.clear();
    of_every_key_ = time;
  }

  [[nodiscard]] bool has_any_after(std::uint64_t hash, Time time) const {
    if (slots_.empty()) return of_every_key_ > time;
    const Slot& slot = slots_[hash % slot_count];
    return (slot.hash == hash ? slot.own : slot.others) > time;
  }

  [[nodiscard]] Saved saved() const {
    Saved saved{hash_check()};
    std::ranges::copy_if(all_slots(), std::back_inserter(saved.slots),
                         [](const Slot& slot) { return slot.own != Time::min(); });
    return saved;
  }

  void restore(const Saved& saved) {
    if (saved.slots.empty()) return;
    if (saved.hash_check != hash_check()) {
      note_for_every_key(std::ranges::max(saved.slots, {}, &Slot::own).own);
      return;
    }
    slots_ = all_slots();
    for (const Slot& slot : saved.slots) slots_[slot.hash % slot_count] = slot;
  }

 private:
  static constexpr std::size_t slot_count = 4096;

  static std::uint64_t hash_check() { return base::hash(base::hash(0, "short"), "a text that is long"); }

  [[gnu::noinline, nodiscard]] std::vector<Slot> all_slots() const {
    std::vector<Slot> slots = slots_;
    for (std::uint64_t number = slots.size(); number < slot_count; ++number)
      slots.push_back({number, of_every_key_, of_every_key_});
    return slots;
  }

  // The slots stay empty until a departure is noted for one key.
  Time of_every_key_ = Time::min();
  std::vector<Slot> slots_;
};

}  // namespace infuse::window
