// The public face of the readers.
#include <infuse/read.hpp>

#include "read/stream/inputs.hpp"

#include "job/parts.hpp"

namespace infuse {
namespace {

std::unique_ptr<RecordStream> open_one(io::DataFile file, const Rules& rules) {
  io::check_options(file.reading, rules);
  const auto names = std::make_shared<const std::vector<std::string>>(1, file.name);
  const std::optional<bool> sort = file.reading.context.empty() ? file.reading.sort : false;
  return io::open_inputs({{std::move(file)}}, sort, names, nullptr);
}

}  // namespace

FileReader::FileReader(const Rules& rules, const std::filesystem::path& path, const ReadOptions& options)
    : rules_(rules) {
  io::DataFile file{.path = path.string(), .name = path.string(), .reading = options};
  file.size = io::size_of(file);
  if (file.size) const io::InputFile can_be_opened{file};
  stream_ = open_one(file, rules);
}

FileReader::FileReader(const Rules& rules, std::istream& in, std::string name, const ReadOptions& options)
    : rules_(rules) {
  if (!in) throw io::InputError(name, 0, "its stream has failed");
  stream_ = open_one({.name = std::move(name), .reading = options, .given = &in}, rules);
}

FileReader::FileReader(FileReader&&) noexcept = default;
FileReader& FileReader::operator=(FileReader&&) noexcept = default;
FileReader::~FileReader() = default;

RecordStream& FileReader::stream() const {
  if (!stream_) throw UsageError("this reader was moved from");
  return *stream_;
}

void FileReader::start(const StreamContext& context) {
  if (has_started_) throw UsageError("a reader can be read only once");
  has_started_ = true;
  stream().start(context);
}

RecordStream::Status FileReader::read(StreamPart& part, Duration patience) {
  if (!has_started_) start({rules_});
  return stream().read(part, patience);
}

bool FileReader::stop() { return stream().stop(); }
void FileReader::set_rules(const Rules& rules) { stream().set_rules(rules); }
bool FileReader::is_repeatable() const { return stream().is_repeatable(); }
std::string FileReader::place_of(std::uint64_t tag) const { return stream().place_of(tag); }

std::optional<FileReader::Part> FileReader::next() {
  StreamPart given{rules_};
  while (given.empty()) {
    if (read(given, std::chrono::hours{1}) == Status::ended) return std::nullopt;
  }
  job::number_records(given.batch, pushed_);
  std::vector<Refusal> refusals = job::take_refusals(given.batch);
  for (Refusal& refusal : refusals) refusal.message = syntax::printable(place_of(refusal.tag) + ": " + refusal.message);
  return Part{std::move(given.batch), std::move(refusals), std::move(given.notes)};
}

}  // namespace infuse
