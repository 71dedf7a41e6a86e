#include "naive/series_terms.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include "naive/history.hpp"

namespace naive {
namespace {

using Exact = boost::multiprecision::number<boost::multiprecision::cpp_rational_backend, boost::multiprecision::et_off>;

constexpr double quantile_share = 0.25;

struct Sample {
  std::int64_t time;
  Cell value;
};
using Samples = std::vector<Sample>;

/// What a term's argument is on one record, and on those before and after it that have a value.
struct Neighbourhood {
  Samples before;
  Sample own;
  Samples after;

  [[nodiscard]] Samples so_far() const {
    Samples samples = before;
    if (!is_missing(own.value)) samples.push_back(own);
    return samples;
  }
};

Term series_term(std::string text, std::size_t v, const Term& argument, bool looks_ahead,
                 const std::function<Cell(const Neighbourhood&)>& meaning) {
  return {std::move(text), [=](Rows rows) -> Cell {
            const Row& row = *rows[v];
            if (!row.series) return {};

            Neighbourhood found;
            for (std::size_t place = 0; place < (looks_ahead ? row.series->size() : row.place + 1); ++place) {
              rows[v] = (*row.series)[place];
              const Sample sample{rows[v]->time(), argument.value(rows)};
              if (place == row.place) {
                found.own = sample;
              } else if (!is_missing(sample.value)) {
                (place < row.place ? found.before : found.after).push_back(sample);
              }
            }
            return meaning(found);
          }};
}

Term as_term(const Formula& formula) {
  return {formula.text, [formula](const Rows& rows) {
            const std::optional<bool> holds = truth(formula, rows);
            return holds ? Cell{std::int64_t{*holds}} : Cell{};
          }};
}

bool is_true(const Sample& sample) { return sample.value == Cell{std::int64_t{1}}; }

Cell difference(const Cell& a, const Cell& b) { return (literal("", a) - literal("", b)).value({}); }

Exact exact(const Cell& cell) { return cell.index() == 1 ? Exact{std::get<std::int64_t>(cell)} : Exact{real(cell)}; }

Cell slope(const Samples& samples) {
  Exact mean_time;
  for (const Sample& sample : samples) mean_time += Exact{sample.time} / samples.size();

  Exact covariance;
  Exact variance;
  for (const auto& [time, value] : samples) {
    covariance += (time - mean_time) * exact(value);
    variance += (time - mean_time) * (time - mean_time);
  }
  return variance == 0 ? Cell{} : checked(static_cast<double>(covariance / variance * 1'000'000));
}

Cell summary(const std::string& kind, const Samples& samples) {
  if (kind == "slope") return slope(samples);
  std::vector<Cell> values;
  for (const Sample& sample : samples) values.push_back(sample.value);
  return aggregate_of(kind, values, quantile_share);
}

Samples gains(const Samples& samples) {
  Samples found;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const auto& [time, value] = samples[i];
    const Cell gain = order(value, samples[i - 1].value) < 0 ? value : difference(value, samples[i - 1].value);
    if (!is_missing(gain)) found.push_back({time, gain});
  }
  return found;
}

Cell time_average(const Samples& samples, std::int64_t from, std::int64_t until) {
  Exact area;
  std::int64_t covered = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::int64_t end = i + 1 < samples.size() ? samples[i + 1].time : until;
    const std::int64_t length = std::max<std::int64_t>(0, end - std::max(samples[i].time, from));
    area += exact(samples[i].value) * length;
    covered += length;
  }
  return covered == 0 ? Cell{} : checked(static_cast<double>(area / covered));
}

std::string window_text(const std::string& kind, const Term& term, const std::string& window) {
  return fmt::format("{}({} {}{})", kind, term.text, window,
                     kind == "quantile" ? fmt::format(", {}", quantile_share) : "");
}

}  // namespace

Term since_last_value(const std::string& kind, std::size_t v, const Term& term) {
  return series_term(
      fmt::format("{}({})", kind, term.text), v, term, false, [kind](const Neighbourhood& found) -> Cell {
        const auto& [time, value] = found.own;
        Cell earlier = found.before.empty() ? Cell{} : found.before.back().value;
        if (kind == "before") return earlier;
        if (kind == "latest") return is_missing(value) ? earlier : value;
        if (is_missing(value)) return {};

        if (kind == "run") {
          const auto differs = [&found](const Sample& sample) { return order(sample.value, found.own.value) != 0; };
          return 1 + (std::find_if(found.before.rbegin(), found.before.rend(), differs) - found.before.rbegin());
        }

        Cell step = difference(value, earlier);
        if (kind == "step" || is_missing(step)) return step;
        return (literal("", step) / seconds(literal("", time - found.before.back().time))).value({});
      });
}

Term held(std::size_t v, const Formula& formula) {
  return series_term("held(" + formula.text + ")", v, as_term(formula), false, [](const Neighbourhood& found) -> Cell {
    if (is_missing(found.own.value)) return {};
    std::int64_t start = found.own.time;
    for (Samples rest = found.so_far(); !rest.empty() && is_true(rest.back()); rest.pop_back())
      start = rest.back().time;
    return found.own.time - start;
  });
}

Term since(std::size_t v, const Formula& formula) {
  return series_term("since(" + formula.text + ")", v, as_term(formula), false, [](const Neighbourhood& found) {
    const Samples samples = found.so_far();
    const auto last = std::find_if(samples.rbegin(), samples.rend(), is_true);
    return last == samples.rend() ? Cell{} : Cell{found.own.time - last->time};
  });
}

Term over(const std::string& kind, std::size_t v, const Term& term, std::int64_t span) {
  return series_term(window_text(kind, term, fmt::format("over {}us", span)), v, term, false,
                     [=](const Neighbourhood& found) {
                       const std::int64_t start = found.own.time - span;
                       if (kind == "time_avg") return time_average(found.so_far(), start, found.own.time);

                       Samples samples = kind == "increase" ? gains(found.so_far()) : found.so_far();
                       std::erase_if(samples, [start](const Sample& sample) { return sample.time <= start; });
                       return summary(kind == "increase" ? "sum" : kind, samples);
                     });
}

Term over_last(const std::string& kind, std::size_t v, const Term& term, std::size_t count) {
  return series_term(window_text(kind, term, fmt::format("over last {}", count)), v, term, false,
                     [=](const Neighbourhood& found) {
                       const Samples samples = found.so_far();
                       if (samples.size() < count) return Cell{};
                       return summary(kind, {samples.end() - static_cast<std::ptrdiff_t>(count), samples.end()});
                     });
}

Term around(const std::string& kind, std::size_t v, const Term& term, std::int64_t reach) {
  return series_term(
      window_text(kind, term, fmt::format("around {}us", reach)), v, term, true, [=](const Neighbourhood& found) {
        Samples samples = found.so_far();
        samples.insert(samples.end(), found.after.begin(), found.after.end());
        std::erase_if(samples, [&](const Sample& sample) { return std::abs(sample.time - found.own.time) > reach; });
        return summary(kind, samples);
      });
}

Term next_within(std::size_t v, const Term& term, std::int64_t reach) {
  return series_term(
      fmt::format("next({} within {}us)", term.text, reach), v, term, true, [=](const Neighbourhood& found) {
        const bool comes_in_time = !found.after.empty() && found.after.front().time <= found.own.time + reach;
        return comes_in_time ? found.after.front().value : Cell{};
      });
}

}  // namespace naive
