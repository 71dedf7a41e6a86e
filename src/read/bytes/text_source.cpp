#include "read/bytes/text_source.hpp"

#include <memory>
#include <utility>

#include "read/bytes/unpack.hpp"
#include "read/error.hpp"

namespace infuse::io {
namespace {

/// It is more than a line may have, so that a line which is too long gets its own error.
constexpr std::size_t max_kept_bytes = max_line_bytes + (std::size_t{1} << 20);

/// A program that writes a finished file into a pipe keeps up, and a slow feed is not held up for long.
constexpr Duration patience_with_pipes = std::chrono::seconds{2};

}  // namespace

TextSource::TextSource(Origin origin, std::string encoding)
    : origin_(std::move(origin)),
      decoder_(unpacked_origin(), std::move(encoding)),
      patience_left_(origin_.is_live ? Duration::zero() : patience_with_pipes) {}

Origin TextSource::unpacked_origin() {
  Origin unpacked = origin_;
  unpacked.read = unpacking([this](std::span<char> buffer) { return read_origin(buffer); });
  return unpacked;
}

std::size_t TextSource::read_origin(std::span<char> buffer) {
  if (!may_wait_ && !origin_.is_finished) {
    const auto start = std::chrono::steady_clock::now();
    const bool is_ready = origin_.is_ready(patience_left_);
    patience_left_ -= std::min(patience_left_, std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - start));
    if (!is_ready) throw EndOfPreview{};
  }
  return origin_.read(buffer);
}

std::size_t TextSource::decode(std::span<char> buffer) {
  if (failure_) std::rethrow_exception(failure_);
  if (has_ended_) return 0;
  try {
    const std::size_t count = decoder_.read(buffer);
    has_ended_ = count == 0;
    return count;
  } catch (const EndOfPreview&) {
    throw;
  } catch (const Unreadable& error) {
    failure_ = std::make_exception_ptr(InputError(origin_.name, 0, error.what()));
  } catch (...) {
    failure_ = std::current_exception();
  }
  std::rethrow_exception(failure_);
}

std::size_t TextSource::read(std::span<char> buffer) {
  may_wait_ = true;
  std::size_t count = kept().copy(buffer.data(), buffer.size());
  kept_start_ += count;
  if (kept().empty() && kept_start_ > 0) {
    std::string{}.swap(kept_);
    kept_start_ = 0;
  }
  if (count == 0) count = decode(buffer);
  given_ += count;
  return count;
}

std::size_t TextSource::look_ahead(std::size_t offset, std::span<char> buffer, bool waits) {
  if (offset >= max_kept_bytes) throw EndOfPreview{};
  if (offset < kept().size())
    return kept().copy(buffer.data(), std::min(buffer.size(), max_kept_bytes - offset), offset);
  may_wait_ = waits;
  const std::size_t count = decode(buffer);
  kept_.erase(0, std::exchange(kept_start_, 0));
  kept_.append(buffer.data(), count);
  return count;
}

ReadBytes TextSource::second_reader() const {
  if (!origin_.reopen) return nullptr;
  const auto source = std::make_shared<TextSource>(Origin{origin_.name, origin_.reopen()}, decoder_.given_encoding());
  if (decoder_.expects_utf8()) source->decoder().expect_utf8();
  return [source, start = given_](std::span<char> buffer) {
    while (source->given_ < start) {
      if (source->read(buffer.first(std::min<std::uint64_t>(buffer.size(), start - source->given_))) == 0) break;
    }
    return source->read(buffer);
  };
}

}  // namespace infuse::io
