#include "serve/state_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "read/error.hpp"
#include "serve/message.hpp"

namespace infuse::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds patience_for_answer{5};

std::string content_of(const fs::path& path) {
  const std::ifstream file{path, std::ios::binary};
  return (std::ostringstream{} << file.rdbuf()).str();
}

/// Whoever can enter the folder may read it, since a server and an administrator are often different users.
void write_whole(const fs::path& path, std::string_view content) {
  const fs::path partial = path.string() + ".new";
  errno = ENOSPC;
  const int descriptor = open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
  const bool is_written = descriptor >= 0 && write(descriptor, content.data(), content.size()) == std::ssize(content) &&
                          fchmod(descriptor, 0644) == 0 && fsync(descriptor) == 0 &&
                          std::rename(partial.c_str(), path.c_str()) == 0;
  const int error = errno;
  close(descriptor);
  if (!is_written) {
    unlink(partial.c_str());
    throw io::InputError(path.string(), 0, "cannot write it: " + std::generic_category().message(error));
  }
  sync_folder(path.parent_path());
}

fs::path answer_to(fs::path request) { return request.replace_extension(".answer"); }

}  // namespace

void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  fsync(descriptor);
  close(descriptor);
}

void StateFolder::make() const {
  std::error_code error;
  if (fs::is_directory(path_, error)) return;
  if (fs::exists(path_, error))
    throw io::InputError(path_.string(), 0, "a server keeps its state in a folder, and this is a file");
  fs::create_directories(path_, error);
  if (!error) fs::permissions(path_, fs::perms::owner_all, error);
  if (error) throw io::InputError(path_.string(), 0, "cannot make the folder: " + error.message());
}

std::string StateFolder::client_id() const {
  const fs::path path = path_ / "client-id";
  if (!fs::exists(path)) {
    // With the ending of the second connection, it has the 23 characters that every broker must accept.
    std::random_device random;
    write_whole(path, fmt::format("infuse-{:08x}{:04x}\n", random(), random() & 0xFFFFU));
  }
  const std::string content = content_of(path);
  std::string id = content.substr(0, content.find_first_of("\r\n"));
  if (id.empty()) throw io::InputError(path.string(), 0, "cannot read the client's id from it");
  return id;
}

std::optional<RetirementAnswer> StateFolder::ask(const Retirement& retirement) const {
  if (!fs::exists(snapshot()))
    throw io::InputError(path_.string(), 0, "this is not the state folder of 'infuse serve'");
  const fs::path request =
      path_ / fmt::format("retire-{}-{}.request", system_time().time_since_epoch().count(), getpid());
  write_whole(request, retirement.field + '\n' + retirement.value);

  for (const auto deadline = Steady::now() + patience_for_answer; Steady::now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    const std::string answer = content_of(answer_to(request));
    if (answer.empty()) continue;
    fs::remove(answer_to(request));
    return RetirementAnswer{answer.starts_with('+'), answer.substr(1)};
  }
  return std::nullopt;
}

std::vector<Retirement> StateFolder::requests() const {
  std::vector<Retirement> all;
  std::error_code ignored;  // If the folder is gone, the next save says so.
  for (const fs::directory_entry& entry : fs::directory_iterator{path_, ignored}) {
    if (!entry.path().filename().string().starts_with("retire-") || entry.path().extension() != ".request") continue;
    const std::string content = content_of(entry.path());
    const std::size_t line_end = std::min(content.find('\n'), content.size());
    all.push_back({content.substr(0, line_end), content.substr(std::min(line_end + 1, content.size())), entry.path()});
  }
  std::ranges::sort(all, {}, &Retirement::file);
  return all;
}

void StateFolder::answer(const Retirement& request, const RetirementAnswer& answer) {
  std::error_code ignored;
  const bool is_awaited =
      fs::last_write_time(request.file, ignored) + patience_for_answer > fs::file_time_type::clock::now();
  fs::remove(request.file, ignored);
  if (is_awaited) write_whole(answer_to(request.file), (answer.has_worked ? '+' : '-') + answer.text);
}

}  // namespace infuse::serve
