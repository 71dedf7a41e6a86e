#include "base/element.hpp"

#include <algorithm>
#include <new>

#include "base/rows.hpp"

namespace infuse::base {

namespace {

/// So that the header, which the pool writes, shares no cache line with values that an engine is reading.
constexpr std::align_val_t alignment{cache_line};

}  // namespace

void Element::release() const {
  if (owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(const_cast<Element*>(this), alignment);
}

ElementStore::~ElementStore() {
  for (const std::vector<void*>& blocks : spare_) {
    for (void* block : blocks) ::operator delete(block, alignment);
  }
}

Element* ElementStore::make(const RecordInfo& record, std::span<const Value> values, const Label& label) {
  const std::size_t lines = (sizeof(Element) + bytes_to_own(values, label.id) + cache_line - 1) / cache_line;

  void* block = nullptr;
  if (lines < spare_.size() && !spare_[lines].empty()) {
    block = spare_[lines].back();
    spare_[lines].pop_back();
    spare_lines_ -= lines;
    constexpr std::ptrdiff_t lookahead = 4;
    if (std::ssize(spare_[lines]) >= lookahead) prefetch_to_write(spare_[lines].end()[-lookahead], 0, lines);
  } else {
    block = ::operator new(lines* cache_line, alignment);
  }

  auto* element = new (block) Element;
  element->record = &record;
  element->id = copy_to_own(values, label.id, element->values());
  element->tag = label.tag;
  element->lines_ = static_cast<std::uint8_t>(std::min(lines, spare_.size()));
  return element;
}

void ElementStore::recycle(Element* element) {
  const std::size_t lines = element->lines_;
  const bool shown = element->owners_.load(std::memory_order_acquire) > 1;
  if (shown || lines >= spare_.size() || spare_lines_ >= max_spare_lines) return element->release();
  spare_[lines].push_back(element);
  spare_lines_ += lines;
}

}  // namespace infuse::base
