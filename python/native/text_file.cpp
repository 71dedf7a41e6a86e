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
ColumnsByType clean_columns(const StreamPart& part, bool is_of_context, const LostRecords& lost,
                            const FailedValues& failed) {
  ColumnsByType columns;
  io::for_each_sound_entry(part, [&](const io::SoundEntry& entry) {
    if ((!is_of_context && !entry.is_pushed) || lost.contains({entry.tag, entry.id})) return;
    std::vector<OutputColumn>& own = columns.try_emplace(&entry.record, entry.values.size()).first->second;
    const auto own_failed = failed.find({entry.tag, entry.id});
    for (std::size_t field = 0; field < own.size(); ++field) {
      const FieldInfo& info = entry.record.fields[field];
      const bool has_failed = own_failed != failed.end() && own_failed->second.contains(info.name);
      own[field].append(has_failed ? Value{} : entry.values[field], info.type);
    }
  });
  return columns;
}

/// It reads in the file's own order, and does not need the GIL.
void read_again(io::DataFile file, const Rules& rules, const io::FileNames& names,
                const std::function<void(const StreamPart&)>& visit) {
  const WithoutGil released;
  file.key_spellings = std::make_shared<io::KeySpellings>();
  const std::unique_ptr<RecordStream> stream = open_text_file(file, false, names);
  stream->start({rules});
  for (StreamPart part{rules}; stream->read(part, Duration::zero()) != RecordStream::Status::ended; part.clear())
    visit(part);
}

py::list buffers_of(const std::vector<OutputColumn>& columns) {
  py::list buffers;
  for (const OutputColumn& column : columns) buffers.append(column.buffers());
  return buffers;
}

}  // namespace

io::DataFile data_file(const py::dict& settings) {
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
  file.size = io::size_of(file);
  return file;
}

io::DataFile data_file(const py::dict& settings, const Rules& rules, const SourceKind& source) {
  io::DataFile file = data_file(settings);
  ReadOptions& options = file.reading;
  if (source.context != nullptr) {
    options.context = source.context->name;
  } else if (source.record != nullptr) {
    options.record = source.record->name;
  }
  io::check_options(options, rules);
  return file;
}

std::unique_ptr<RecordStream> open_text_file(io::DataFile file, bool sort, const io::FileNames& names) {
  // A regular file is sorted by default, and only then is a rule that looks for disorder noticed.
  file.reading.sort = sort && !file.is_pipe() ? std::nullopt : std::optional{sort};
  return io::numbered(io::open_inputs({{file}}, file.reading.sort, names, nullptr));
}

py::list read_clean_records(const io::DataFile& file, const Rules& rules, const io::FileNames& names,
                            const LostRecords& lost, const FailedValues& failed) {
  std::vector<ColumnsByType> parts;
  read_again(file, rules, names, [&](const StreamPart& part) {
    parts.push_back(clean_columns(part, !file.reading.context.empty(), lost, failed));
  });

  py::list all;
  for (ColumnsByType& part : parts) {
    for (const auto& [record, columns] : std::exchange(part, {}))
      all.append(py::make_tuple(record->name, buffers_of(columns)));
  }
  return all;
}

py::list read_row_names(const io::DataFile& file, const Rules& rules, const io::FileNames& names) {
  using Text = std::optional<std::string_view>;
  std::vector<std::vector<OutputColumn>> parts;
  read_again(file, rules, names, [&parts](const StreamPart& part) {
    std::vector<OutputColumn>& columns = parts.emplace_back(3);
    io::for_each_push(part, [&columns](const RecordInfo* type, std::uint64_t tag, const std::string& id) {
      columns[0].append(type != nullptr ? Text{type->name} : std::nullopt);
      columns[1].append(std::optional{static_cast<std::int64_t>(io::Place::of(tag).line)});
      columns[2].append(Text{id});
    });
  });

  py::list all;
  for (const std::vector<OutputColumn>& columns : parts) all.append(buffers_of(columns));
  return all;
}

}  // namespace infuse::python
