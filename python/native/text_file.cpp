#include "native/text_file.hpp"

#include <pybind11/stl.h>

#include "native/arrow_output.hpp"
#include "native/gil.hpp"

#include "read/stream/stream_tools.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;

using ColumnsByType = std::map<const RecordInfo*, std::vector<OutputColumn>>;

/// A file of records may change a managed context too, but those changes are no rows of it.
ColumnsByType clean_columns(const StreamPart& part, bool is_of_context, const LostRecords& lost) {
  ColumnsByType columns;
  io::for_each_sound_entry(part, [&](const io::SoundEntry& entry) {
    if ((!is_of_context && !entry.is_pushed) || lost.contains({entry.tag, entry.id})) return;
    std::vector<OutputColumn>& own = columns.try_emplace(&entry.record, entry.values.size()).first->second;
    for (std::size_t field = 0; field < own.size(); ++field)
      own[field].append(entry.values[field], entry.record.fields[field].type);
  });
  return columns;
}

}  // namespace

io::DataFile data_file(const py::dict& settings, const Rules& rules, const SourceKind& source) {
  io::DataFile file{.path = settings["path"].cast<std::string>(), .name = settings["name"].cast<std::string>()};
  ReadOptions& options = file.reading;
  if (!settings["format"].is_none()) options.format = ReadOptions::Format{settings["format"].cast<std::uint8_t>()};
  options.encoding = settings["encoding"].cast<std::string>();
  options.columns = settings["columns"].cast<std::vector<std::string>>();
  options.delimiter = settings["delimiter"].cast<std::optional<char>>();
  options.quotes = settings["quotes"].cast<bool>();
  options.decimal_mark = settings["decimal"].cast<std::optional<char>>();
  options.records = settings["records"].cast<std::string>();
  if (!settings["id"].is_none()) options.map["@id"] = settings["id"].cast<std::string>();
  if (source.context != nullptr) {
    options.context = source.context->name;
  } else if (source.record != nullptr) {
    options.record = source.record->name;
  }
  io::check_options(options, rules);
  file.size = io::size_of(file);
  return file;
}

std::unique_ptr<RecordStream> open_text_file(io::DataFile file, bool sort, const io::FileNames& names) {
  // A regular file is sorted by default, and only then is a rule that looks for disorder noticed.
  file.reading.sort = sort && !file.is_pipe() ? std::nullopt : std::optional{sort};
  return io::numbered(io::open_inputs({{file}}, file.reading.sort, names, nullptr));
}

py::list read_clean_records(const io::DataFile& file, const Rules& rules, const io::FileNames& names,
                            const LostRecords& lost) {
  std::vector<ColumnsByType> parts;
  {
    const WithoutGil released;
    const std::unique_ptr<RecordStream> stream = open_text_file(file, false, names);
    stream->start({rules});
    for (StreamPart part{rules}; stream->read(part, Duration::zero()) != RecordStream::Status::ended; part.clear())
      parts.push_back(clean_columns(part, !file.reading.context.empty(), lost));
  }
  py::list all;
  for (ColumnsByType& part : parts) {
    for (const auto& [record, columns] : std::exchange(part, {})) {
      py::list buffers;
      for (const OutputColumn& column : columns) buffers.append(column.buffers());
      all.append(py::make_tuple(record->name, buffers));
    }
  }
  return all;
}

}  // namespace infuse::python
