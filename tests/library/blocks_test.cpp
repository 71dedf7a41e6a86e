// The reader of blocks against the careful reader of single rows, on every vector target, and the sorter.
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>

#include "read/reader.hpp"
#include "read/stream/sorter.hpp"
#include "support/catch.hpp"
#include "support/chance.hpp"
#include "support/setting.hpp"

namespace {

namespace io = infuse::io;
using infuse::Value;

/// Writes a file whose cells are mostly usual. The others are each a slip of one byte from that, or well-known
/// oddities.
class FileWriter {
 public:
  explicit FileWriter(Chance& chance)
      : chance_(chance),
        is_json_(chance.one_in(3)),
        delimiter_(is_json_ ? "," : chance.text({",", ";", "\t"})),
        line_end_(chance.text({"\n", "\n", "\r\n", "\r"})),
        mark_(delimiter_ == ";" ? "," : "."),
        time_form_(chance.below(7)),
        quoted_columns_(chance.among({0, 0, 2, 3, 15})),
        most_digits_(chance.among({3, 7, 10})),
        id_form_(chance.below(4)) {}

  std::string file() {
    const std::string header = fmt::format("at{0}s{0}x{0}n{1}", delimiter_, line_end_);
    std::string text = is_json_ ? "" : header;
    for (int count = 0; count < 400; ++count) {
      if (count > 0 && chance_.one_in(150)) text += chance_.text({header, line_end_, " \n"});
      has_slips_ = count > 3;
      text += slipped(row(), 60) + line_end_;
    }
    return text;
  }

  [[nodiscard]] infuse::ReadOptions options() const {
    using Format = infuse::ReadOptions::Format;
    infuse::ReadOptions options{.format = is_json_ ? Format::json : Format::csv};
    if (time_form_ == 3) options.time_format = "%d.%m.%Y %H:%M:%S";
    if (time_form_ == 4) options.time_format = "%m/%d/%y %H:%M";
    if (time_form_ == 6) options.time_unit = infuse::ReadOptions::TimeUnit::ms;
    return options;
  }

 private:
  std::string slipped(std::string text, int odds = 40) {
    if (!has_slips_ || text.empty() || !chance_.one_in(odds)) return text;
    const auto place = static_cast<std::size_t>(chance_.below(static_cast<int>(text.size())));
    return text.replace(place, chance_.one_in(2) ? 1 : 0,
                        chance_.text({"", "0", "9", "-", "+", ".", ",", ":", "/", " ", "e", "é", "\t", "\"\"", "\\",
                                      "\",\"", "\"\n\""}));
  }

  std::string digits() {
    std::string text = std::to_string(1 + chance_.below(9));
    for (int left = chance_.below(most_digits_); left > 0; --left) text += std::to_string(chance_.below(10));
    return text;
  }

  std::string number(bool is_real) {
    if (has_slips_ && chance_.one_in(40))
      return chance_.text({"", "null", "NaN", "-0", "007", "1e3", "9007199254740993", "-9999", "true", "-"});
    const std::string whole = chance_.text({"", "", "-"}) + (chance_.one_in(8) ? "0" : digits());
    return slipped(is_real && !chance_.one_in(5) ? whole + mark_ + chance_.text({"", "00"}) + digits() : whole);
  }

  std::string time() {
    const int day = 13 + chance_.below(3);
    const std::string minutes = fmt::format("{:02}:{:02}", chance_.below(24), chance_.below(60));
    const std::string clock = fmt::format("{}:{:02}", minutes, chance_.below(60));
    const std::string fraction = chance_.one_in(5) ? "" : "." + digits().substr(0, chance_.one_in(30) ? 9 : 6);
    return slipped(
        std::array{fmt::format("2026-04-{}T{}{}Z", day, clock, fraction), fmt::format("2026-04-{} {}", day, clock),
                   fmt::format("2026-04-{}T{}{}+0{}:00", day, clock, fraction, chance_.one_in(50) ? 1 : 2),
                   fmt::format("{}.04.2026 {}{}", day, clock, fraction), fmt::format("04/{}/26 {}", day, minutes),
                   fmt::format("17{}{}", 10'000'000 + chance_.below(80'000'000), fraction),
                   digits() + chance_.text({"", "000", ".5", ".0005", ".00049"})}
            .at(static_cast<std::size_t>(time_form_)));
  }

  std::string id() {
    if (id_form_ == 0) return R"(, "@id": )" + (has_slips_ && chance_.one_in(20) ? number(false) : digits());
    if (id_form_ == 1) return fmt::format(R"(,"@id":"{}")", chance_.one_in(40) ? "" : slipped(digits()));
    return "";
  }

  std::string row() {
    const std::string at = time();
    const std::string name = slipped(chance_.text({"a", "NA", "pump-007", "a name that is rather long"}));
    const std::string x = number(true);
    const std::string n = number(false);
    if (is_json_)
      return fmt::format(R"({{"at": "{}","s":"{}", "x":{},"other":{},"n":{}{}}})", at, name, x, number(true), n, id());
    const auto cell = [this](int column, const std::string& text) {
      const bool is_quoted = (quoted_columns_ >> column & 1) != (has_slips_ && chance_.one_in(200) ? 1 : 0);
      return is_quoted ? '"' + text + '"' : text;
    };
    return fmt::format("{1}{0}{2}{0}{3}{0}{4}", delimiter_, cell(0, at), cell(1, name), cell(2, x), cell(3, n));
  }

  Chance& chance_;
  bool is_json_;
  std::string delimiter_;
  std::string line_end_;
  std::string mark_;
  int time_form_;
  int quoted_columns_;  // It has a bit for each.
  int most_digits_;
  int id_form_;
  bool has_slips_ = false;
};

struct Reading {
  std::vector<std::string> lines;
  std::size_t rows_in_blocks = 0;

  void add(std::uint64_t line, const Value& id, std::span<const Value> values) {
    lines.push_back(fmt::format("{} {}", line, to_string(id)));
    for (std::size_t field = 0; field < values.size(); ++field) {
      // The careful reader may give the real `x` as an int, which the batch converts.
      const Value value = values[field];
      const bool is_real = field == 2 && !value.missing();
      lines.back() += " " + (is_real ? fmt::format("{:a}", value.get<double>()) : to_string(value));
    }
  }
};

Reading read_all(std::string_view bytes, const infuse::ReadOptions& options, bool takes_blocks) {
  static const auto rules = infuse::Rules::parse(
      "record R { at: time, s: text?, x: real? missing -9999, n: int? } constraint c: forall r in R: true");
  const auto read = [bytes](std::span<char> buffer) mutable {
    const std::size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(count);
    return count;
  };

  Reading reading;
  try {
    const auto reader = io::open_reader({"f", read, [](const std::string&) {}}, rules, options);
    for (io::Entry entry; reader->next(entry);) {
      reading.add(entry.line, entry.id, entry.fault ? std::span<const Value>{} : entry.values);
      if (entry.fault) reading.lines.back() += entry.fault->what();
      for (const io::BadRecord& value : entry.refused_values) reading.lines.back() += value.what();

      for (io::RowBlock block; takes_blocks && (block = reader->next_rows()).rows > 0;) {
        reading.rows_in_blocks += block.rows;
        for (std::size_t row = 0; row < block.rows; ++row) {
          std::vector<Value> values;
          for (const io::ParsedColumn& field : block.fields) values.push_back(field.at(row));
          reading.add(block.first_line + row, block.ids ? Value{(*block.ids)[row]} : Value{}, values);
        }
      }
    }
  } catch (const infuse::ReadError& error) {
    reading.lines.emplace_back(error.what());
  }
  return reading;
}

}  // namespace

TEST_CASE("blocks have the values of their rows, on every vector target") {
  const std::size_t cases = setting("INFUSE_CASES", 800) / 2;
  std::size_t rows = 0;
  std::size_t rows_in_blocks = 0;
  const auto targets = hwy::SupportedAndGeneratedTargets();
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + cases; ++seed) {
    Chance chance{seed};
    FileWriter writer{chance};
    const std::string file = writer.file();
    const Reading careful = read_all(file, writer.options(), false);
    for (const auto target : targets) {
      INFO("INFUSE_SEED=" << seed << " on " << hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      const Reading quick = read_all(file, writer.options(), true);
      hwy::SetSupportedTargetsForTest(0);

      const auto [own, other] = std::ranges::mismatch(quick.lines, careful.lines);
      REQUIRE((own == quick.lines.end() ? "" : *own) == (other == careful.lines.end() ? "" : *other));
      rows += quick.lines.size();
      rows_in_blocks += quick.rows_in_blocks;
    }
  }
  CHECK(rows_in_blocks > rows / 2);
}

TEST_CASE("a time that is read by its known day is the time that it would be in full") {
  Chance chance{1};
  io::KnownDays days;
  const infuse::Time day{std::chrono::sys_days{std::chrono::year{2026} / 4 / 3}};
  days.remember("03.04.2026 01:02:03.5Z", day + infuse::Duration{3'723'500'000}, day + infuse::Duration{3'723'500'000});
  const auto parsed = [&days](const std::string& text) {
    const std::string padded = text + std::string(64, '7');
    infuse::Time time;
    return days.parse({padded.data(), text.size()}, time) ? std::optional{time} : std::nullopt;
  };

  for (int count = 0; count < 1000; ++count) {
    const int seconds = chance.below(86'400);
    const std::string decimals = std::to_string(1'000'000 + chance.below(1'000'000)).substr(1, 1 + count % 6);
    const infuse::Duration fraction{std::stoi((decimals + "00000").substr(0, 6))};
    REQUIRE(parsed(fmt::format("03.04.2026 {:02}:{:02}:{:02}.{}Z", seconds / 3600, seconds / 60 % 60, seconds % 60,
                               decimals)) == day + std::chrono::seconds{seconds} + fraction);
  }
  for (const char* clock : {"24:00:00Z", "00:60:00Z", "00:00:60Z", "00.00:00Z", "00:00:00", "00:00:00.Z", "00:00:00,5Z",
                            "00:00:00.1234567Z", "00:00:00.1a3Z", "0:00:00.5Z"})
    CHECK_FALSE(parsed(std::string{"03.04.2026 "} + clock));
  CHECK_FALSE(parsed("04.04.2026 01:02:03Z"));
}

TEST_CASE("the sorter is stable, with runs of any size") {
  const std::size_t bytes_per_run = GENERATE(1, 500, 20'000, 1 << 24);
  Chance chance{bytes_per_run};
  io::Sorter sorter{bytes_per_run};
  std::vector<std::tuple<io::Sorter::Key, std::uint64_t, std::string>> expected;
  for (int count = 0; count < 3000; ++count) {
    const io::Sorter::Key key{
        chance.among<std::int64_t>({INT64_MIN, INT64_MAX, chance.below(40), -chance.below(1 << 30)}),
        static_cast<std::uint32_t>(chance.below(2))};
    const std::string bytes(chance.one_in(500) ? 100'000 : static_cast<std::size_t>(chance.below(20)),
                            static_cast<char>(count));
    expected.emplace_back(key, sorter.add(key, bytes), bytes);
  }
  std::ranges::sort(expected);

  for (const auto& [key, number, bytes] : expected) {
    const std::optional<io::Sorter::Item> item = sorter.next();
    REQUIRE(item);
    REQUIRE(item->number == number);
    REQUIRE(item->bytes == bytes);
  }
  CHECK_FALSE(sorter.next());
}
