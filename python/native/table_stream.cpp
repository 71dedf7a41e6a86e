#include "native/table_stream.hpp"

#include <infuse/detail/rows.hpp>

#include "io/place.hpp"

namespace infuse::python {
namespace {

constexpr std::size_t rows_at_once = 256;  // These are few enough for the nearest cache.

}  // namespace

Strays find_strays(const TableSource& source, const Rules& rules, ArrowArrayStream& stream, Duration max_jump) {
  const std::vector<std::string> no_names;
  TableStream table{source, no_names, stream};
  detail::StrayFinder finder{max_jump};
  std::vector<Time> first_times;
  for (StreamPart part{rules}; table.read(part, Duration::zero()) != RecordStream::Status::ended; part.clear()) {
    for (detail::PartCursor entry{part, ""}; !entry.done(); entry.next()) {
      if (!entry.record_type()) continue;
      finder.add(entry.time(), entry.tag());

      // In a table that is in order, only the first row can be out of place.
      if (source.was_reordered || first_times.size() == 2) continue;
      first_times.push_back(entry.time());
      if (first_times.size() == 2 && first_times[1] - first_times[0] <= max_jump) return {};
    }
  }
  return finder.finish(false);
}

TableStream::TableStream(const TableSource& source, const std::vector<std::string>& names, ArrowArrayStream& stream)
    : source_(source), names_(names), rows_(stream, io::Place{source.number, 0}.tag()) {}

RecordStream::Status TableStream::read(StreamPart& part, Duration /*patience*/) {
  while (part.batch.size() < detail::entries_per_part && rows_.at_hand() > 0)
    append(std::min(rows_.at_hand(), rows_at_once), part.batch);
  part.was_reordered = source_.was_reordered;
  return part.empty() ? Status::ended : Status::more;
}

void TableStream::append(std::size_t count, Batch& batch) {
  const std::size_t fields = source_.record->fields.size();
  values_.resize(count * fields);
  labels_.resize(count);
  rows_.take(values_, labels_);
  const auto is_stray = [this](const Label& label) { return source_.strays.contains(label.tag); };
  if (!source_.context && (source_.strays.empty() || std::ranges::none_of(labels_, is_stray)))
    return detail::push_rows(batch, *source_.record, values_, labels_);

  for (std::size_t row = 0; row < count; ++row) {
    const std::span<const Value> values = std::span{values_}.subspan(row * fields, fields);
    if (source_.context) {
      batch.add(*source_.context, labels_[row], values);
    } else {
      batch.push(*source_.record, values, labels_[row]);
      if (is_stray(labels_[row])) detail::refuse_last_as_stray(batch, source_.strays.at(labels_[row].tag));
    }
  }
}

std::string TableStream::place_of(std::uint64_t tag) const { return io::Place::of(tag).in(names_); }

}  // namespace infuse::python
