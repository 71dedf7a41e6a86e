// The files that the command reads, as the sources of a run.
#pragma once

#include <pybind11/pybind11.h>

#include <map>
#include <set>

#include "native/source.hpp"
#include "read/stream/inputs.hpp"

namespace infuse::python {

/// From the settings that `_files.py` gives.
io::DataFile data_file(const pybind11::dict& settings);

/// It also throws UsageError for any that do not fit the rules.
io::DataFile data_file(const pybind11::dict& settings, const Rules& rules, const SourceKind& source);

/// A record that has no id gets its position in this file, as a row of a table does.
std::unique_ptr<RecordStream> open_text_file(io::DataFile file, bool sort, const io::FileNames& names);

/// Several records can share a line, so it takes a tag and an id to name one.
using LostRecords = std::set<std::pair<std::uint64_t, std::string>>;

/// For each such record, these are the fields whose values failed a check.
using FailedValues = std::map<LostRecords::value_type, std::set<std::string>>;

/// Reads the file again, without the lost records and the failed values. It gives pairs of a record type and the
/// buffers of its fields.
pybind11::list read_clean_records(const io::DataFile& file, const Rules& rules, const io::FileNames& names,
                                  const LostRecords& lost, const FailedValues& failed);

/// Reads the file again. For each part of it, this gives the buffers of its rows' record types, lines and ids.
pybind11::list read_row_names(const io::DataFile& file, const Rules& rules, const io::FileNames& names);

}  // namespace infuse::python
