#include "suggest/checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "read/folding.hpp"
#include "suggest/series_limits.hpp"
#include "suggest/spelling.hpp"

namespace infuse::suggest {
namespace {

using Term = float Sample::*;

std::string size_text(const Limit& limit) { return number_text(rounded_size(limit.high)); }

/// The samples of one field, without those that are spikes of the data's own.
class FieldSamples {
 public:
  explicit FieldSamples(std::size_t field) : field_(field) {}

  /// The sizes of a term, in the samples that have it and that `is_wanted`.
  [[nodiscard]] std::vector<double> sizes(const Pool& pool, Term term, const auto& is_wanted) const {
    std::vector<double> all;
    for (const SeriesSamples* series : pool) {
      for (const Sample& sample : series->fields[field_]) {
        if (!std::isnan(sample.*term) && is_wanted(sample)) all.push_back(std::abs(sample.*term));
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<double> sizes(const Pool& pool, Term term) const {
    return sizes(pool, term, [](const Sample&) { return true; });
  }

  [[nodiscard]] std::optional<Limit> spike_limit(const Pool& pool) const {
    std::vector<double> spikes = sizes(pool, &Sample::spike);
    drop_outliers(spikes);
    std::optional<Limit> limit = size_limit(std::move(spikes));

    // A smooth curve is nearly always at its own median, but a spike must also stand out from the ordinary steps.
    const std::optional<Limit> steps = size_limit(sizes(pool, &Sample::step));
    if (limit && steps) limit->high = std::max(limit->high, margin * steps->typical_high);
    return limit;
  }

  /// It leaves out the spikes, and the steps back from them.
  [[nodiscard]] std::optional<Limit> limit_without_spikes(const Pool& pool, Term term) const {
    const double most = largest_sound_spike(pool);
    bool was_spike = false;
    return size_limit(sizes(pool, term, [&](const Sample& sample) {
      const bool is_spike = std::abs(sample.spike) > most;
      return !std::exchange(was_spike, is_spike) && !is_spike;
    }));
  }

  /// The values that are no spikes, from the first and from the second half of each series.
  [[nodiscard]] std::array<std::vector<double>, 2> halves(const Pool& pool) const {
    const double most = largest_sound_spike(pool);
    std::array<std::vector<double>, 2> both;
    for (const SeriesSamples* series : pool) {
      const std::vector<Sample>& samples = series->fields[field_];
      for (std::size_t place = 0; place < samples.size(); ++place) {
        if (!(std::abs(samples[place].spike) > most))
          both.at(2 * place / samples.size()).push_back(samples[place].value);
      }
    }
    return both;
  }

  [[nodiscard]] std::size_t count(const Measures& measures, const auto& is_counted) const {
    std::size_t total = 0;
    for (const SeriesSamples& series : measures.series)
      total += static_cast<std::size_t>(std::ranges::count_if(series.fields[field_], is_counted));
    return total;
  }

 private:
  [[nodiscard]] double largest_sound_spike(const Pool& pool) const {
    const std::optional<Limit> limit = spike_limit(pool);
    return limit ? limit->high : INFINITY;
  }

  std::size_t field_;
};

/// The lines of one `check`.
class Block {
 public:
  void add(std::string test, std::string_view origin) { tests_.emplace_back(std::move(test), origin); }
  void remark(std::string_view text) { remarks_ += comment(text, "  "); }
  [[nodiscard]] bool empty() const { return tests_.empty(); }

  [[nodiscard]] std::string text(std::span<const std::string> fields) const {
    constexpr std::size_t longest_beside_comment = 80;
    std::vector<std::string> heading{"check"};
    for (const std::string& field : fields) heading.push_back(fmt::format("Reading.{},", name_text(field)));
    heading.back().replace(heading.back().size() - 1, 1, " {");

    std::size_t width = 0;
    for (const auto& [test, origin] : tests_) width = std::max(width, test.size());
    std::string text = wrapped(heading, "    ") + "\n";
    for (const auto& [test, origin] : tests_) {
      if (origin.empty()) {
        text += fmt::format("  {}\n", test);
      } else if (width > longest_beside_comment) {
        text += fmt::format("{}  {}\n", comment(origin, "  "), test);
      } else {
        text += fmt::format("  {:{}}  # {}\n", test, width, origin);
      }
    }
    return text + remarks_ + "}\n";
  }

 private:
  std::vector<std::pair<std::string, std::string>> tests_;
  std::string remarks_;
};

class CheckWriter {
 public:
  CheckWriter(const Layout& layout, const Measures& measures)
      : layout_(layout), measures_(measures), limits_(key_fields()) {}

  Checks write() && {
    write_silence();
    write_position();
    for (std::size_t field = 0; field < layout_.numbers.size(); ++field) {
      const bool is_key = std::ranges::count(key_fields(), layout_.numbers[field].name) > 0;
      const bool is_position = position_ && (field == position_->longitude || field == position_->latitude);
      if (!is_key && !is_position) write_field(field);
      if (is_position) checks_.fields.push_back(layout_.numbers[field]);
    }
    write_presence();
    if (!limits_.functions().empty()) {
      checks_.text +=
          "\n" + comment("These limits differ between the series. The last of each is for all that are not listed.");
      checks_.text += limits_.functions();
    }
    return std::move(checks_);
  }

 private:
  [[nodiscard]] std::vector<std::string> key_fields() const {
    std::vector<std::string> names;
    for (const std::size_t place : measures_.key) names.push_back(layout_.keys[place].field.name);
    return names;
  }

  [[nodiscard]] std::optional<SeriesLimits> limits_of(std::vector<float> SeriesSamples::*samples) const {
    return limits_by_series(measures_, [samples](const Pool& pool) {
      std::vector<double> all;
      for (const SeriesSamples* series : pool)
        all.insert(all.end(), (series->*samples).begin(), (series->*samples).end());
      return size_limit(std::move(all));
    });
  }

  void write_silence() {
    const std::optional<SeriesLimits> gaps = limits_of(&SeriesSamples::gaps);
    if (!gaps || !layout_.time) return;
    std::vector<std::string> per;
    std::vector<std::string> alarm_key;
    for (const std::string& field : key_fields()) {
      per.push_back(name_text(field));
      alarm_key.push_back("r." + per.back());
    }
    const auto per_clause = [](const std::vector<std::string>& terms) {
      return terms.empty() ? "" : fmt::format(" per {}", fmt::join(terms, ", "));
    };
    const auto spell = [](const Limit& limit) { return duration_text(rounded_duration(limit.high)); };

    checks_.text += "\n" + comment(fmt::format("Nearly every row came within {} of the one before it.",
                                               duration_text(rounded_duration(gaps->loosest().usual_high))));
    checks_.text += fmt::format("context Newest of Reading keep last 1{}\n", per_clause(per));
    checks_.text += fmt::format("constraint reporting: forall r in Newest: now - r.{} < {}\n",
                                name_text(layout_.time->name), limits_.term(*gaps, "longest_silence", spell, "r."));
    checks_.text +=
        fmt::format("alarm silent \"No reading has come for a long time\" on reporting{}\n", per_clause(alarm_key));
  }

  void write_position() {
    if (!measures_.position || !layout_.time) return;
    const std::optional<SeriesLimits> speeds = limits_of(&SeriesSamples::speeds);
    const auto mostly_within = [this](std::size_t field, double bound) {
      const FieldSamples samples{field};
      return samples.count(measures_, [bound](const Sample& sample) { return std::abs(sample.value) <= bound; }) >
             samples.count(measures_, [bound](const Sample& sample) { return std::abs(sample.value) > bound; });
    };
    if (!speeds || !mostly_within(measures_.position->longitude, 360) ||
        !mostly_within(measures_.position->latitude, 90))
      return;

    position_ = measures_.position;
    const std::array fields{layout_.numbers[position_->longitude].name, layout_.numbers[position_->latitude].name};
    const std::string longitude = name_text(fields[0]);
    const std::string latitude = name_text(fields[1]);
    Block block;
    block.add(fmt::format("on_earth: -180 <= {0} <= 360 and -90 <= {1} <= 90 and ({0} != 0 or {1} != 0)", longitude,
                          latitude),
              "A receiver that has no fix often reports 0, 0.");
    block.add(
        fmt::format("speed suspect: meters(before({0}), before({1}), {0}, {1}) / seconds(step({2})) <= {3}", longitude,
                    latitude, name_text(layout_.time->name), limits_.term(*speeds, "top_speed", size_text)),
        fmt::format("The usual top is {} metres a second.", number_text(speeds->loosest().usual_high, 2)));
    checks_.text += "\n" + comment(fmt::format("{} are a position.", list_text(fields))) + block.text(fields);
  }

  void write_field(std::size_t field) {
    constexpr std::size_t least_changes = 10;
    const Field& own = layout_.numbers[field];
    const FieldTotals& totals = measures_.totals[field];
    const FieldSamples samples{field};
    const std::size_t rises = samples.count(measures_, [](const Sample& sample) { return sample.step > 0; });
    const std::size_t falls = samples.count(measures_, [](const Sample& sample) { return sample.step < 0; });
    const auto omit = [&](std::string reason) { checks_.omissions.push_back({own.column, std::move(reason)}); };
    if (totals.values < least_samples)
      return omit(fmt::format("it has fewer than the {} values that a limit needs", least_samples));
    if (rises + falls < least_changes) return omit("it hardly ever changes");
    if (is_state(field)) return omit("it has only a few whole numbers, which look like states");

    Block block;
    std::string_view kind;
    if (rises > 100 * falls) {
      kind = " It only rises, so it is taken for a counter.";
      add_counter_tests(field, block);
    } else if (is_angle(field)) {
      kind = " It is taken for an angle, which may turn by any amount.";
      block.add("range: 0 <= value <= 360", "");
      add_flat_test(field, block);
    } else {
      const double range_width = add_range_test(field, block);
      add_change_tests(field, block, range_width);
      add_flat_test(field, block);
    }
    if (block.empty()) return omit("its series are too short for any limit");

    checks_.fields.push_back(own);
    checks_.text += "\n" + comment(fmt::format("{} was between {} and {}.{}", own.name, number_text(totals.low, 6),
                                               number_text(totals.high, 6), kind));
    checks_.text += block.text({&own.name, 1});
    if (static_cast<double>(totals.values) >= usual_share * static_cast<double>(measures_.rows))
      complete_.push_back(own.name);
  }

  [[nodiscard]] bool is_state(std::size_t field) const {
    const std::string name = io::letters_and_digits(layout_.numbers[field].name);
    const auto ends_name = [&name](std::string_view word) { return name.ends_with(word); };
    const bool is_named_so =
        std::ranges::any_of(std::array{"status", "state", "mode", "code", "flag", "flags"}, ends_name);
    const std::size_t most_states = is_named_so ? 256 : 4;
    std::set<double> values;
    for (const SeriesSamples& series : measures_.series) {
      for (const Sample& sample : series.fields[field]) {
        values.insert(sample.value);
        if (values.size() > most_states || sample.value != std::trunc(sample.value)) return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool is_angle(std::size_t field) const {
    const std::string name = io::letters_and_digits(layout_.numbers[field].name);
    const auto is_in_name = [&name](std::string_view word) { return name.find(word) != std::string::npos; };
    const bool is_named_so =
        std::ranges::any_of(std::array{"dir", "heading", "bearing", "course", "azimuth"}, is_in_name);
    const FieldTotals& totals = measures_.totals[field];
    return is_named_so && totals.low >= 0 && totals.high > 270 && totals.high <= 360;
  }

  /// A test is left out if only a value that is out of range could fail it.
  void add_size_test(std::size_t field, Block& block, std::string_view name, std::string_view left_side,
                     double range_width, const Estimator& estimate) {
    const std::optional<SeriesLimits> limits = limits_by_series(measures_, estimate);
    if (!limits || (limits->exceptions.empty() && limits->usual.high >= range_width)) return;
    const std::string function =
        fmt::format("{}_{}_limit", layout_.numbers[field].name, name.substr(0, name.find(' ')));
    block.add(fmt::format("{}: {} <= {}", name, left_side, limits_.term(*limits, function, size_text)),
              fmt::format("The usual top is {}.", number_text(limits->loosest().usual_high, 2)));
  }

  void add_counter_tests(std::size_t field, Block& block) {
    const FieldSamples samples{field};
    block.add("rising suspect: step(value) >= 0", "A reset is flagged too.");
    add_size_test(field, block, "surge suspect", "rate(value)", INFINITY, [&samples](const Pool& pool) {
      return size_limit(samples.sizes(pool, &Sample::rate, [](const Sample& sample) { return sample.rate >= 0; }));
    });
  }

  /// It returns the width of the widest range, which is infinite if there is none.
  double add_range_test(std::size_t field, Block& block) {
    const FieldSamples samples{field};
    const std::vector<std::pair<std::string, Pool>> pools =
        pools_of(measures_, measures_.key.empty() ? 0 : measures_.key.size() - 1);
    const auto steady = std::ranges::count_if(pools, [&samples](const auto& pool) {
      const auto [earlier, later] = samples.halves(pool.second);
      return predict_each_other(earlier, later);
    });
    const bool stops_at_zero = measures_.totals[field].low == 0;
    const std::optional<SeriesLimits> limits = limits_by_series(measures_, [&](const Pool& pool) {
      auto [values, later] = samples.halves(pool);
      values.insert(values.end(), later.begin(), later.end());
      std::optional<Limit> range = range_limit(std::move(values));
      if (range && stops_at_zero && range->usual_low == 0) range->low = 0;
      return range;
    });
    if (!limits || 4 * steady < 3 * std::ssize(pools)) {
      block.remark("It has no range, because one half of the data does not predict the other.");
      return INFINITY;
    }

    const std::string& name = layout_.numbers[field].name;
    const std::string low =
        limits_.term(*limits, name + "_low", [](const Limit& limit) { return number_text(rounded_range(limit).low); });
    const std::string high = limits_.term(*limits, name + "_high",
                                          [](const Limit& limit) { return number_text(rounded_range(limit).high); });
    block.add(fmt::format("range suspect: {} <= value <= {}", low, high),
              fmt::format("It is usually {} to {}.", number_text(limits->loosest().usual_low, 4),
                          number_text(limits->loosest().usual_high, 4)));
    return limits->loosest().width();
  }

  void add_change_tests(std::size_t field, Block& block, double range_width) {
    const FieldSamples samples{field};
    add_size_test(field, block, "step suspect", "abs(step(value))", range_width,
                  [&samples](const Pool& pool) { return samples.limit_without_spikes(pool, &Sample::step); });
    if (measures_.cadence) {
      add_size_test(
          field, block, "spike",
          fmt::format("abs(value - median(value around {}))", duration_text(spike_reach * *measures_.cadence)),
          range_width, [&samples](const Pool& pool) { return samples.spike_limit(pool); });
    }
    add_size_test(field, block, "shift suspect", fmt::format("abs(value - median(value over last {}))", recent_values),
                  range_width, [&samples](const Pool& pool) {
                    std::optional<Limit> limit = samples.limit_without_spikes(pool, &Sample::shift);
                    if (limit) limit->high = shift_margin * limit->usual_high;
                    return limit;
                  });
  }

  /// A sensor may rest at an end of its scale, as one of sunlight does at night.
  [[nodiscard]] std::vector<double> resting_values(std::size_t field) const {
    constexpr std::size_t least_rests = 3;
    std::vector<double> values;
    for (const double end : {measures_.totals[field].low, measures_.totals[field].high}) {
      const auto ends_a_rest = [end](const Sample& sample) { return sample.value == end && sample.run > 2; };
      if (FieldSamples{field}.count(measures_, ends_a_rest) >= least_rests) values.push_back(end);
    }
    return values;
  }

  void add_flat_test(std::size_t field, Block& block) {
    constexpr double shortest_flat_line = 10;
    const std::vector<double> resting = resting_values(field);
    const std::optional<SeriesLimits> limits = limits_by_series(measures_, [&](const Pool& pool) {
      const auto is_active = [&resting](const Sample& sample) {
        return std::ranges::count(resting, sample.value) == 0;
      };
      std::optional<Limit> limit = size_limit(FieldSamples{field}.sizes(pool, &Sample::run, is_active));
      if (limit) limit->high = std::max(limit->high, shortest_flat_line);
      return limit;
    });
    if (!limits) return;

    std::string test =
        "flat suspect: run(value) <= " + limits_.term(*limits, layout_.numbers[field].name + "_flat_limit", size_text);
    for (const double value : resting) test += " or value == " + number_text(value, 17);
    block.add(test, fmt::format("The usual top is {}.", number_text(std::ceil(limits->loosest().usual_high))));
  }

  void write_presence() {
    if (complete_.empty()) return;
    Block block;
    block.add("present suspect: not missing(value)", "");
    checks_.text += "\n" + comment("These were hardly ever missing.") + block.text(complete_);
  }

  const Layout& layout_;
  const Measures& measures_;
  LimitWriter limits_;
  Checks checks_;
  std::optional<Position> position_;  // It is set only if the position gets a check.
  std::vector<std::string> complete_;
};

}  // namespace

Checks checks_for(const Layout& layout, const Measures& measures) { return CheckWriter{layout, measures}.write(); }

}  // namespace infuse::suggest
