#pragma once

#include <atomic>
#include <boost/intrusive_ptr.hpp>
#include <cstdint>
#include <cstring>
#include <new>

#include <infuse/rules.hpp>

namespace infuse::store {
class Store;
}

namespace infuse::base {

/// What orders elements from the oldest to the newest.
struct TimeAndArrival {
  Time time;
  std::uint64_t arrival;

  auto operator<=>(const TimeAndArrival&) const = default;
};

/// A record in one block of memory: the words that the plan derives from it, this header, its values, then their text.
/// Once it is in a context only its marks, `retainers` and `fate` change, and hidden fields that no operator reads
/// until they are filled in. All of those are the timeline's, so operators on any thread read the rest freely.
class Element {
 public:
  enum class Fate : std::uint8_t { undecided, passed, dropped, withdrawn };

  [[nodiscard]] const Value* values() const { return reinterpret_cast<const Value*>(this + 1); }
  [[nodiscard]] Value* values() { return reinterpret_cast<Value*>(this + 1); }

  /// The words that start this many before the header: the element's marks, or a key's hash.
  [[nodiscard]] const std::uint64_t* words(std::uint32_t offset) const {
    return reinterpret_cast<const std::uint64_t*>(this) - offset;
  }
  [[nodiscard]] std::uint64_t* words(std::uint32_t offset) { return reinterpret_cast<std::uint64_t*>(this) - offset; }

  [[nodiscard]] TimeAndArrival time_and_arrival() const { return {time, arrival}; }

  [[nodiscard]] bool is_dropped() const { return fate >= Fate::dropped; }

  /// Its checker was restored or reloaded, so the application may know it by other rules.
  [[nodiscard]] bool is_inherited() const { return inherited_ != 0; }

  /// It was older than the clock when it arrived.
  [[nodiscard]] bool came_late() const { return late_ != 0; }
  void mark_as_late() { late_ = 1; }

  /// It came so late that a resolved constraint could not check it in full.
  [[nodiscard]] bool is_unscreened() const { return unscreened_ != 0; }
  void mark_as_unscreened() { unscreened_ = 1; }

  /// What `v == w` compares: a managed element's id, or where a pushed record is, which no other live one shares.
  [[nodiscard]] Value identity() const { return managed ? id : Value{reinterpret_cast<std::intptr_t>(this)}; }

  /// For its store, and for each Record that shows it to the application. The last owner frees it.
  void share() const { owners_.fetch_add(1, std::memory_order_relaxed); }
  void release() const {
    if (owners_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    if (has_later_texts_ != 0) delete[] later_texts();
    ::operator delete(const_cast<std::uint64_t*>(words(word_count_)));
  }

  const RecordInfo* record = nullptr;
  Value id;
  std::uint64_t tag = 0;
  std::uint64_t arrival = 0;  ///< Unique in its checker, and rising.
  Time time;
  std::uint16_t retainers = 0;  ///< It counts the window groups, tables and verdicts that keep it live.
  bool managed = false;
  Fate fate = Fate::undecided;  ///< It is kept up only where records get verdicts.

 private:
  friend store::Store;

  /// The texts of look-ahead terms are known only after the element was made, so they have a block of their own.
  [[nodiscard]] char* later_texts() const {
    char* texts = nullptr;
    std::memcpy(&texts, words(1), sizeof texts);
    return texts;
  }
  std::uint32_t size_class_ : 6 = 0;
  std::uint32_t late_ : 1 = 0;
  std::uint32_t inherited_ : 1 = 0;
  std::uint32_t unscreened_ : 1 = 0;
  std::uint32_t has_later_texts_ : 1 = 0;
  std::uint32_t word_count_ : 22 = 0;
  std::uint32_t place_ = 0;  // This is its place among its store's elements.
  mutable std::atomic<std::uint32_t> owners_ = 1;
};

/// One element, or what stands for it in another checker that was given the same input, or after a reload.
bool is_same(const Element& a, const Element& b);

inline void intrusive_ptr_add_ref(const Element* element) { element->share(); }
inline void intrusive_ptr_release(const Element* element) { element->release(); }
using SharedElement = boost::intrusive_ptr<const Element>;

}  // namespace infuse::base
