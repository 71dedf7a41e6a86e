#include "serve/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <protozero/pbf_builder.hpp>
#include <protozero/pbf_message.hpp>
#include <sstream>

#include "read/text.hpp"
#include "serve/digest.hpp"
#include "serve/state_folder.hpp"

namespace infuse::serve {
namespace {

constexpr std::string_view journal_signature = "infuse journal 1\n";
constexpr std::string_view journal_name = "journal-";
constexpr std::size_t full_file_bytes = std::size_t{4} << 20;
constexpr std::size_t length_bytes = 4;
constexpr std::size_t checksum_bytes = 8;

enum class InFrame : std::uint32_t { message = 1, delivered };
enum class InMessage : std::uint32_t {
  number = 1,
  received,
  topic,
  payload,
  size,
  packet_id,
  is_retained,
  absent_since,
  replaces_retained
};

void append_little_endian(std::uint64_t number, std::size_t bytes, std::string& out) {
  for (std::size_t place = 0; place < bytes; ++place) out += static_cast<char>(number >> (8 * place));
}

std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t place = 0; place < bytes.size(); ++place)
    number |= std::uint64_t{static_cast<unsigned char>(bytes[place])} << (8 * place);
  return number;
}

std::string body_of(std::span<const Message> messages, std::span<const std::uint64_t> delivered) {
  std::string body;
  protozero::pbf_builder<InFrame> frame{body};
  for (const Message& message : messages) {
    protozero::pbf_builder<InMessage> out{frame, InFrame::message};
    out.add_uint64(InMessage::number, message.number);
    out.add_sint64(InMessage::received, message.received.time_since_epoch().count());
    out.add_string(InMessage::topic, message.topic);
    out.add_string(InMessage::payload, message.payload);
    out.add_uint64(InMessage::size, message.size);
    out.add_uint32(InMessage::packet_id, message.packet_id);
    if (message.is_retained) out.add_uint32(InMessage::is_retained, 1);
    if (message.replaces_retained) out.add_uint32(InMessage::replaces_retained, 1);
    if (message.absent_since) out.add_sint64(InMessage::absent_since, message.absent_since->time_since_epoch().count());
  }
  frame.add_packed_fixed64(InFrame::delivered, delivered.begin(), delivered.end());
  return body;
}

Message read_message(protozero::pbf_message<InMessage> in) {
  Message message;
  while (in.next()) {
    switch (in.tag()) {
      case InMessage::number:
        message.number = in.get_uint64();
        break;
      case InMessage::received:
        message.received = Time{Duration{in.get_sint64()}};
        break;
      case InMessage::topic:
        message.topic = in.get_string();
        break;
      case InMessage::payload:
        message.payload = in.get_string();
        break;
      case InMessage::size:
        message.size = in.get_uint64();
        break;
      case InMessage::packet_id:
        message.packet_id = static_cast<std::uint16_t>(in.get_uint32());
        break;
      case InMessage::is_retained:
        message.is_retained = in.get_uint32() != 0;
        break;
      case InMessage::replaces_retained:
        message.replaces_retained = in.get_uint32() != 0;
        break;
      case InMessage::absent_since:
        message.absent_since = Time{Duration{in.get_sint64()}};
        break;
      default:
        in.skip();
    }
  }
  return message;
}

Journal::Frame read_frame(std::string_view body) {
  Journal::Frame frame;
  protozero::pbf_message<InFrame> in{body.data(), body.size()};
  while (in.next()) {
    if (in.tag() == InFrame::message) {
      frame.messages.push_back(read_message(in.get_message()));
    } else {
      const auto digests = in.get_packed_fixed64();
      frame.delivered.assign(digests.begin(), digests.end());
    }
  }
  return frame;
}

/// It is nothing unless the bytes start with a whole frame whose checksum is right.
std::optional<std::string_view> first_body(std::string_view bytes) {
  if (bytes.size() < length_bytes + checksum_bytes) return std::nullopt;
  const std::uint64_t length = from_little_endian(bytes.substr(0, length_bytes));
  const std::string_view body = bytes.substr(length_bytes + checksum_bytes, length);
  const bool is_sound =
      body.size() == length && digest_of(body) == from_little_endian(bytes.substr(length_bytes, checksum_bytes));
  return is_sound ? std::optional{body} : std::nullopt;
}

/// A crash damages only what was written last. Messages are synced, so none can lie beyond such damage.
bool has_messages_after_first_frame(std::string_view bytes) {
  const std::uint64_t length = from_little_endian(bytes.substr(0, length_bytes));
  bytes.remove_prefix(std::min<std::uint64_t>(bytes.size(), length_bytes + checksum_bytes + length));
  for (std::size_t frames_with_messages = 0; const std::optional<std::string_view> body = first_body(bytes);) {
    // The very last may have reached the disk before those in front of it, and was then never acknowledged.
    if (frames_with_messages > 0) return true;
    frames_with_messages += read_frame(*body).messages.empty() ? 0 : 1;
    bytes.remove_prefix(length_bytes + checksum_bytes + body->size());
  }
  return false;
}

}  // namespace

Journal::Journal(std::filesystem::path folder, Log& log, const std::function<void(Frame&)>& visit)
    : folder_(std::move(folder)) {
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator{folder_}) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(journal_name)) continue;
    if (const auto index = io::parse_all<std::uint64_t>(std::string_view{name}.substr(journal_name.size())))
      files_.push_back({*index});
  }
  std::ranges::sort(files_, {}, &File::index);
  for (File& file : files_) read(file, log, visit);
  if (files_.empty()) files_.push_back({1});
}

Journal::~Journal() { close(descriptor_); }

std::filesystem::path Journal::path_of(const File& file) const {
  return folder_ / fmt::format("{}{}", journal_name, file.index);
}

void Journal::fail(std::string_view what, int error) const {
  throw JournalError(syntax::printable(
      fmt::format("{}: {}: {}", path_of(files_.back()).string(), what, std::generic_category().message(error))));
}

void Journal::read(File& file, Log& log, const std::function<void(Frame&)>& visit) {
  const auto refuse = [&](std::string_view problem) {
    return JournalError(syntax::printable(fmt::format("{}: {}", path_of(file).string(), problem)));
  };
  const std::ifstream in{path_of(file), std::ios::binary};
  if (!in) throw refuse("cannot read it: " + std::generic_category().message(errno));
  const std::string bytes = (std::ostringstream{} << in.rdbuf()).str();

  size_ = 0;
  const std::string_view start = std::string_view{bytes}.substr(0, journal_signature.size());
  if (start != journal_signature) {
    if (journal_signature.starts_with(start.substr(0, start.find('\0')))) return;  // It was only just being made.
    throw refuse("this is no journal, or is from a later version of infuse");
  }

  std::string_view rest = std::string_view{bytes}.substr(start.size());
  while (const std::optional<std::string_view> body = first_body(rest)) {
    Frame frame = read_frame(*body);
    if (!frame.messages.empty()) file.last_number = frame.messages.back().number;
    visit(frame);
    rest.remove_prefix(length_bytes + checksum_bytes + body->size());
  }
  size_ = bytes.size() - rest.size();
  if (rest.empty()) return;
  if (&file != &files_.back() || has_messages_after_first_frame(rest))
    throw refuse(
        fmt::format("the journal is damaged at byte {}; to go on without its messages, remove this file", size_));
  log.say(fmt::format("{}: note: its last {} were not written whole, and are removed", path_of(file).string(),
                      syntax::counted(rest.size(), "byte")));
}

void Journal::open_last() {
  descriptor_ = open(path_of(files_.back()).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("cannot open it", errno);
  if (ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) {
    const int error = errno;
    close(std::exchange(descriptor_, -1));
    fail("cannot write to it", error);
  }
  sync_folder(folder_);
}

void Journal::start_file() {
  if (fdatasync(descriptor_) != 0) fail("cannot write to it", errno);
  close(std::exchange(descriptor_, -1));
  files_.push_back({files_.back().index + 1});
  size_ = 0;
  open_last();
}

void Journal::append(std::span<const Message> messages, std::span<const std::uint64_t> delivered) {
  if (descriptor_ < 0) open_last();
  if (size_ >= full_file_bytes) start_file();
  const std::string body = body_of(messages, delivered);
  buffer_ = size_ == 0 ? journal_signature : "";
  append_little_endian(body.size(), length_bytes, buffer_);
  append_little_endian(digest_of(body), checksum_bytes, buffer_);
  buffer_ += body;

  // A write to a regular file is short only if the disk is full.
  errno = ENOSPC;
  const bool is_written =
      pwrite(descriptor_, buffer_.data(), buffer_.size(), static_cast<off_t>(size_)) == std::ssize(buffer_);
  if (!is_written || (!messages.empty() && fdatasync(descriptor_) != 0)) {
    const int error = errno;
    close(std::exchange(descriptor_, -1));  // Opening it again removes what was written.
    fail("cannot write to it", error);
  }
  size_ += buffer_.size();
  if (!messages.empty()) files_.back().last_number = messages.back().number;
}

void Journal::forget_through(std::uint64_t number) {
  for (; files_.size() > 2 && files_.front().last_number <= number; files_.pop_front()) {
    std::error_code ignored;  // The next run tries again.
    std::filesystem::remove(path_of(files_.front()), ignored);
  }
}

}  // namespace infuse::serve
