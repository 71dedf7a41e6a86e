// Makes one stream of a run's files.
#pragma once

#include <memory>

#include "read/bytes/input_file.hpp"
#include "read/stream/transcriber.hpp"

namespace infuse::io {

/// Files that are read one after another.
using Input = std::vector<DataFile>;

/// The names of all the files that a tag can mean, by their numbers.
using FileNames = std::shared_ptr<const std::vector<std::string>>;

/// Parses the files as they come. If there is a transcriber, the parts have their text too.
std::unique_ptr<RecordStream> open_files(Input files, FileNames names, std::shared_ptr<Transcriber> transcriber);

/// Merges the inputs by time, and sorts them as `ReadOptions::sort` says.
std::unique_ptr<RecordStream> open_inputs(const std::vector<Input>& inputs, std::optional<bool> sort,
                                          const FileNames& names, const std::shared_ptr<Transcriber>& transcriber);

}  // namespace infuse::io
