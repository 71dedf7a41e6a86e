#include "read/bytes/unpack.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <boost/endian/conversion.hpp>
#include <memory>
#include <vector>

namespace infuse::io {
namespace {

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// Takes bytes off the front of `packed`, and returns how many it has made.
  virtual std::size_t unpack(std::string_view& packed, std::span<char> out) = 0;

  /// Logs are often appended to, so a file is any number of whole streams.
  bool is_between_streams = false;
};

class Gzip final : public Codec {
 public:
  Gzip() {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc{};
  }
  ~Gzip() override { inflateEnd(&stream_); }

  std::size_t unpack(std::string_view& packed, std::span<char> out) override {
    while (is_between_streams && packed.starts_with('\0')) packed.remove_prefix(1);  // padding to a block
    if (is_between_streams && packed.empty()) return 0;
    if (is_between_streams) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = static_cast<uInt>(packed.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = inflate(&stream_, Z_SYNC_FLUSH);
    packed.remove_prefix(packed.size() - stream_.avail_in);
    is_between_streams = status == Z_STREAM_END;
    const std::size_t made = out.size() - stream_.avail_out;
    if (made == 0 && status < 0 && status != Z_BUF_ERROR)
      throw Unreadable(fmt::format("cannot unpack it as gzip: {}", stream_.msg ? stream_.msg : zError(status)));
    return made;
  }

 private:
  z_stream stream_{};
};

class Zstd final : public Codec {
 public:
  Zstd() {
    if (!stream_) throw std::bad_alloc{};
  }

  std::size_t unpack(std::string_view& packed, std::span<char> out) override {
    if (is_between_streams && packed.empty()) return 0;
    ZSTD_inBuffer from{packed.data(), packed.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0)
      throw Unreadable(fmt::format("cannot unpack it as zstd: {}", ZSTD_getErrorName(status)));
    packed.remove_prefix(from.pos);
    is_between_streams = status == 0;
    return to.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

/// A file of zstd may start with a frame that is to be skipped, and sixteen numbers mark those.
bool starts_with_zstd_frame(std::string_view start) {
  if (start.size() < 4) return false;
  const std::uint32_t number = boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(start.data()));
  return number == ZSTD_MAGICNUMBER || (number & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

std::unique_ptr<Codec> codec_for(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return std::make_unique<Gzip>();
  if (starts_with_zstd_frame(start)) return std::make_unique<Zstd>();
  return nullptr;
}

class Unpacker {
 public:
  explicit Unpacker(ReadBytes read) : read_(std::move(read)) {}

  std::size_t read(std::span<char> out) {
    if (!has_started_) start();
    if (!codec_) return pass_on(out);
    for (;;) {
      if (const std::size_t made = codec_->unpack(unread_, out); made > 0) return made;
      if (!unread_.empty() || read_more()) continue;
      if (codec_->is_between_streams) return 0;
      throw Unreadable("the compressed file is cut short");
    }
  }

 private:
  void start() {
    constexpr std::size_t longest_mark = 4;
    bytes_.resize(std::size_t{64} << 10);
    // A live stream's first line can be shorter than that.
    while (unread_.size() < longest_mark && !unread_.ends_with('\n') && read_more()) {
    }
    codec_ = codec_for(unread_);
    has_started_ = true;
  }

  /// Anything unread is at the start.
  bool read_more() {
    const std::size_t count = has_ended_ ? 0 : read_(std::span{bytes_}.subspan(unread_.size()));
    unread_ = {bytes_.data(), unread_.size() + count};
    has_ended_ = count == 0;
    return count > 0;
  }

  std::size_t pass_on(std::span<char> out) {
    if (unread_.empty()) return has_ended_ ? 0 : read_(out);
    const std::size_t count = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(count);
    return count;
  }

  ReadBytes read_;
  std::vector<char> bytes_;
  std::string_view unread_;
  std::unique_ptr<Codec> codec_;
  bool has_started_ = false;
  bool has_ended_ = false;
};

}  // namespace

ReadBytes unpacking(ReadBytes read) {
  return [unpacker = std::make_shared<Unpacker>(std::move(read))](std::span<char> out) { return unpacker->read(out); };
}

}  // namespace infuse::io
