#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <functional>
#include <memory>
#include <span>

#include "base/hash_table.hpp"
#include "index/large_bucket.hpp"

namespace infuse::index {

/// The elements whose keys have one word. Most keys have a few, which lie in the table's own node.
class Bucket {
 public:
  /// Null while there are few.
  [[nodiscard]] LargeBucket* large_bucket() const { return large_bucket_.get(); }

  /// Mostly from the oldest.
  [[nodiscard]] std::span<const base::Element* const> few() const { return {few_.data(), count_}; }

 private:
  friend class Index;

  std::size_t count_ = 0;  // It stays full once there is a large bucket.
  std::unique_ptr<LargeBucket> large_bucket_;
  std::array<const base::Element*, 6> few_{};
};

/// Elements by the word of a key.
class Index {
 public:
  void bind(const plan::IndexPlan& plan) {
    plan_ = &plan;
    key_offset_ = plan.key_offset;
  }

  [[nodiscard]] const std::uint64_t* words_of(const base::Element* element) const {
    return element->words(key_offset_);
  }

  void prefetch(const base::Element* element) const { buckets_.prefetch(*words_of(element)); }

  [[gnu::always_inline]] void insert(const base::Element* element) {
    const std::uint64_t word = *words_of(element);
    if (word == expr::no_group) return;
    Bucket* const found = buckets_.find(word);
    Bucket& bucket = found ? *found : buckets_.insert(word);
    if (bucket.count_ == bucket.few_.size()) [[unlikely]]
      return insert_in_large_bucket(bucket, element);
    assert(std::ranges::count(bucket.few(), element) == 0);
    bucket.few_[bucket.count_++] = element;
  }

  [[gnu::always_inline]] void erase(const base::Element* element) {
    Bucket* const bucket = buckets_.find(*words_of(element));
    if (!bucket) return;
    if (bucket->count_ == 1) return buckets_.erase(*bucket);
    if (bucket->large_bucket_) [[unlikely]]
      return erase_from_large_bucket(*bucket, element);
    auto& few = bucket->few_;
    if (few[0] != element)
      std::swap(few[0], *std::ranges::find(few, element));  // This is rare, as the oldest leaves first.
    few = {few[1], few[2], few[3], few[4], few[5]};
    --bucket->count_;
  }

  /// Null if it has no elements.
  [[nodiscard]] const Bucket* find(std::uint64_t word) const { return buckets_.find(word); }

  /// Until `visit` returns true.
  bool find_any(const std::function<bool(const Bucket&)>& visit) const { return buckets_.find_any(visit); }

 private:
  [[gnu::noinline]] void insert_in_large_bucket(Bucket& bucket, const base::Element* element) {
    if (!bucket.large_bucket_) {
      bucket.large_bucket_ = std::make_unique<LargeBucket>(*plan_);
      for (const base::Element* earlier : bucket.few_) bucket.large_bucket_->insert(earlier);
    }
    bucket.large_bucket_->insert(element);
  }

  [[gnu::noinline]] void erase_from_large_bucket(Bucket& bucket, const base::Element* element) {
    if (bucket.large_bucket_->size() == 1) {
      buckets_.erase(bucket);
    } else {
      bucket.large_bucket_->erase(element);
    }
  }

  std::uint32_t key_offset_ = 0;
  base::HashTable<Bucket> buckets_;
  const plan::IndexPlan* plan_ = nullptr;
};

}  // namespace infuse::index
