#include "read/stream/temporary_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "read/error.hpp"

namespace infuse::io {

TemporaryFile::TemporaryFile() {
  const char* const given = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  folder_ = given != nullptr && *given != 0 ? given : "/var/tmp";
  std::string path = folder_ + "/infuse-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail();
  unlink(path.c_str());
  file_.reset(fdopen(descriptor, "w+b"));
  if (file_) return;
  close(descriptor);
  fail();
}

void TemporaryFile::fail() const {
  throw ReadError(syntax::printable(
      fmt::format("cannot sort the input: {}; its temporary file is in {}, and $TMPDIR names another folder",
                  std::generic_category().message(errno), folder_)));
}

void TemporaryFile::append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0) fail();
  size_ += bytes.size();
}

void TemporaryFile::read(std::uint64_t offset, std::span<char> bytes) {
  if (fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
    fail();
}

}  // namespace infuse::io
