#include "data/element.hpp"

#include <algorithm>
#include <new>

#include "data/values.hpp"

namespace infuse::data {

void Element::release() const {
  if (owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(const_cast<Element*>(this));
}

ElementStore::~ElementStore() {
  for (const std::vector<void*>& blocks : spare_) {
    for (void* block : blocks) ::operator delete(block);
  }
}

Element* ElementStore::make(const RecordInfo& record, std::span<const Value> values, const Label& label) {
  std::size_t bytes = sizeof(Element) + values.size_bytes() + text(label.id).size();
  for (const Value value : values) bytes += text(value).size();
  const std::size_t lines = (bytes + cache_line - 1) / cache_line;

  void* block = nullptr;
  if (lines < spare_.size() && !spare_[lines].empty()) {
    block = spare_[lines].back();
    spare_[lines].pop_back();
    spare_lines_ -= lines;
    if (!spare_[lines].empty()) static_cast<const Element*>(spare_[lines].back())->prefetch();
  } else {
    block = ::operator new(lines* cache_line);
  }

  auto* element = new (block) Element;
  char* free_text = reinterpret_cast<char*>(element->values() + values.size());
  const auto owned = [&free_text](Value value) {
    if (!is_text(value)) return value;
    const std::string_view copy{free_text, text(value).size()};
    free_text = std::ranges::copy(text(value), free_text).out;
    return Value{copy};
  };
  for (std::size_t i = 0; i < values.size(); ++i) new (element->values() + i) Value{owned(values[i])};
  element->record = &record;
  element->id = owned(label.id);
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

}  // namespace infuse::data
