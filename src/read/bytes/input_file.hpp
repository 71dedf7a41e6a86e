#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <infuse/read.hpp>

#include "read/bytes/origin.hpp"
#include "read/fields/key_spellings.hpp"

namespace infuse::io {

/// One file, pipe or stream to read, and how.
struct DataFile {
  std::optional<std::string> path = std::nullopt;  ///< Without it or `given`, this is standard input.
  std::string name;
  std::size_t number = 0;  ///< It goes into the records' tags.
  ReadOptions reading = {};
  std::optional<std::uint64_t> size = std::nullopt;  ///< Only a regular file has one.
  std::istream* given = nullptr;

  /// The files of one run should share it.
  std::shared_ptr<KeySpellings> key_spellings = std::make_shared<KeySpellings>();

  /// Whether a read may have to wait for a writer.
  [[nodiscard]] bool is_pipe() const { return !size && given == nullptr; }
};

/// Nothing unless it is a regular file. Throws InputError if it is absent or a folder.
std::optional<std::uint64_t> size_of(const DataFile& file);

/// The bytes of a DataFile. Every call throws InputError.
class InputFile {
 public:
  /// To `look_ahead` is to read a regular file without using it up, even if it is standard input.
  explicit InputFile(const DataFile& file, bool look_ahead = false);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Whether a read would now give something or the end. A signal may end the wait early.
  [[nodiscard]] bool is_ready(Duration patience) const;

  /// How much of the buffer it has filled, where 0 is the end. Nothing if it would have to wait.
  std::optional<std::size_t> read(std::span<char> buffer);

  /// It makes an `Origin::reopen`. It is empty unless the file is regular, and what it gives must not outlive this.
  [[nodiscard]] std::function<ReadBytes()> second_readers() const;

 private:
  const DataFile& file_;
  int descriptor_ = -1;
  std::int64_t start_ = 0;              // Standard input may have been read in part before.
  std::optional<std::int64_t> offset_;  // It is kept only while looking ahead.
};

}  // namespace infuse::io
