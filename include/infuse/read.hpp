// Reads CSV, JSON and line protocol as the command does. Link with `infuse::read`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <infuse/stream.hpp>

namespace infuse {

/// Each is the command's option of that name. What is left out is told by the rule file, or else by the content.
struct ReadOptions {
  enum class Format : std::uint8_t { csv, tsv, json, influx };
  using TimeUnit = infuse::TimeUnit;

  std::optional<Format> format = std::nullopt;
  std::string encoding = {};
  std::string record = {};                      ///< The record type, where several are fed.
  std::map<std::string, std::string> map = {};  ///< It maps FIELD, TYPE.FIELD or @id to a column, a key or a path.
  std::vector<std::string> columns = {};
  std::optional<char> delimiter = std::nullopt;  ///< A space stands for any run of blanks.
  bool quotes = true;
  std::optional<char> decimal_mark = std::nullopt;
  std::vector<std::string> missing = {};  ///< Each is a WORD, or FIELD=WORD for that field alone.
  std::string time_format = {};
  std::optional<TimeUnit> time_unit = std::nullopt;
  std::string time_zone = {};

  /// Whether the records are given in order of time. By default those of a regular file are, unless the job is live,
  /// and those of a pipe or a `std::istream` are taken as they come.
  std::optional<bool> sort = std::nullopt;

  /// If it is not empty, the rows are additions to this managed context, for `Job::load`.
  std::string context = {};

  /// The path of the array that holds the records, in JSON that has them inside an object.
  std::string records = {};
};

/// Reads a file, for a Job or by `next`. A record's id is its `@id` or else its position from 1, and its tag is its
/// line. One thread uses a reader at a time.
class INFUSE_API FileReader final : public RecordStream {
 public:
  /// A stretch of the file, for a program that applies the batches itself.
  struct Part {
    Batch batch;
    std::vector<Refusal> refusals;   ///< The rows and the optional values that could not be read, and so are left out.
    std::vector<std::string> notes;  ///< They tell people what was passed over, assumed or never found.
  };

  /// Both throw UsageError for options that do not fit the rules, and the first throws ReadError if it cannot open the
  /// file. A path may name a pipe. A `std::istream` must hold finished data, and must outlive the reader.
  FileReader(const Rules& rules, const std::filesystem::path& path, const ReadOptions& options = {});
  FileReader(const Rules& rules, std::istream& in, std::string name, const ReadOptions& options = {});
  FileReader(FileReader&&) noexcept;
  FileReader& operator=(FileReader&&) noexcept;
  ~FileReader() override;

  /// Nothing at the end. A ReadError comes once all before it has been given, and again from every later call.
  [[nodiscard]] std::optional<Part> next();

  void start(const StreamContext& context) override;
  Status read(StreamPart& part, Duration patience) override;
  bool stop() override;
  void set_rules(const Rules& rules) override;
  [[nodiscard]] bool is_repeatable() const override;
  [[nodiscard]] std::string place_of(std::uint64_t tag) const override;

 private:
  [[nodiscard]] RecordStream& stream() const;

  Rules rules_;
  std::unique_ptr<RecordStream> stream_;
  bool has_started_ = false;
  std::uint64_t pushed_ = 0;
};

}  // namespace infuse
