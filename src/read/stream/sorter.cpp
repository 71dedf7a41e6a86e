#include "read/stream/sorter.hpp"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cstring>

namespace infuse::io {
namespace {

/// The items are read out of order, so each is asked for so many places ahead.
constexpr std::size_t items_ahead = 16;

}  // namespace

Sorter::Header Sorter::header_at(const char* bytes) {
  Header header{};
  std::memcpy(&header, bytes, sizeof header);
  return header;
}

std::uint64_t Sorter::add(Key key, std::string_view bytes) {
  if (items_.size() + bytes.size() + sizeof(Header) > bytes_per_run_ && !entries_.empty()) write_run();
  const Header header{key.major, key.minor, static_cast<std::uint32_t>(bytes.size()), added_ + 1};
  entries_.push_back({key.major, key.minor, static_cast<std::uint32_t>(items_.size())});
  items_.append(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
  return ++added_;
}

void Sorter::sort_entries() {
  // The radix sort takes differences of keys, so they must not be negative. Flipping the sign keeps their order.
  const auto high_bits = [](const Entry& entry, unsigned shift) {
    return (static_cast<std::uint64_t>(entry.major) ^ std::uint64_t{1} << 63) >> shift;
  };
  const auto by_major = [](const Entry& a, const Entry& b) { return a.major < b.major; };
  boost::sort::spreadsort::integer_sort(entries_.begin(), entries_.end(), high_bits, by_major);

  for (auto first = entries_.begin(); first != entries_.end();) {
    const auto last =
        std::find_if(first, entries_.end(), [&first](const Entry& entry) { return entry.major != first->major; });
    if (last - first > 1) std::sort(first, last);
    first = last;
  }
}

void Sorter::write_run() {
  constexpr std::size_t bytes_at_once = std::size_t{256} << 10;
  sort_entries();
  if (!file_) file_.emplace();
  const std::uint64_t start = file_->size();

  std::string sorted;
  for (std::size_t place = 0; place < entries_.size(); ++place) {
    if (place + items_ahead < entries_.size()) __builtin_prefetch(&items_[entries_[place + items_ahead].offset]);
    const char* const item = &items_[entries_[place].offset];
    sorted.append(item, sizeof(Header) + header_at(item).size);
    if (sorted.size() < bytes_at_once && place + 1 < entries_.size()) continue;
    file_->append(sorted);
    sorted.clear();
  }
  runs_.push_back({start, file_->size()});
  items_.clear();
  entries_.clear();
}

void Sorter::buffer_at_least(Run& run, std::size_t bytes) {
  if (run.buffer.size() - run.taken >= bytes) return;
  run.buffer.erase(0, std::exchange(run.taken, 0));

  constexpr std::size_t least_read = std::size_t{4} << 10;
  constexpr std::size_t most_read = std::size_t{64} << 10;
  const std::size_t usual = std::clamp(bytes_per_run_ / runs_.size(), least_read, most_read);
  const std::size_t before = run.buffer.size();
  const auto count =
      static_cast<std::size_t>(std::min<std::uint64_t>(std::max(bytes - before, usual), run.end - run.next_offset));
  run.buffer.resize(before + count);
  file_->read(run.next_offset, {run.buffer.data() + before, count});
  run.next_offset += count;
}

void Sorter::push_head_of(std::uint32_t number) {
  Run& run = runs_[number];
  if (run.taken == run.buffer.size() && run.next_offset == run.end) return;
  buffer_at_least(run, sizeof(Header));
  const Header header = header_at(&run.buffer[run.taken]);
  buffer_at_least(run, sizeof(Header) + header.size);
  heads_.push_back({header.major, header.minor, number});
  std::ranges::push_heap(heads_, std::greater{});
}

void Sorter::start_giving() {
  is_giving_ = true;
  if (runs_.empty()) return sort_entries();
  write_run();
  items_.shrink_to_fit();
  entries_.shrink_to_fit();
  for (std::uint32_t run = 0; run < runs_.size(); ++run) push_head_of(run);
}

std::optional<Sorter::Item> Sorter::next() {
  if (!is_giving_) start_giving();
  if (given_ == added_) return std::nullopt;

  const char* item = nullptr;
  if (runs_.empty()) {
    const auto place = static_cast<std::size_t>(given_);
    if (place + items_ahead < entries_.size()) __builtin_prefetch(&items_[entries_[place + items_ahead].offset]);
    item = &items_[entries_[place].offset];
  } else {
    // The last item had to stay in its buffer until now.
    if (last_run_) push_head_of(*last_run_);
    std::ranges::pop_heap(heads_, std::greater{});
    last_run_ = heads_.back().run;
    heads_.pop_back();
    Run& run = runs_[*last_run_];
    item = &run.buffer[run.taken];
    run.taken += sizeof(Header) + header_at(item).size;
  }

  ++given_;
  const Header header = header_at(item);
  return Item{header.number, {item + sizeof(Header), header.size}};
}

}  // namespace infuse::io
