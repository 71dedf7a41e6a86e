#include "naive/model.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "naive/history.hpp"
#include "naive/series_keeper.hpp"
#include "naive/terms.hpp"

namespace naive {
namespace {

using Link = std::map<std::size_t, std::uint64_t>;
using Links = std::set<Link>;
using Kind = Formula::Kind;

Links united(Links a, const Links& b) {
  a.insert(b.begin(), b.end());
  return a;
}

Links product(const Links& left, const Links& right) {
  if (left.empty() || right.empty()) return united(left, right);
  Links links;
  for (const Link& a : left) {
    for (Link b : right) {
      b.insert(a.begin(), a.end());
      links.insert(b);
    }
  }
  return links;
}

class Model {
 public:
  explicit Model(const Scenario& scenario)
      : scenario_(scenario),
        judges_each_(scenario.ranges_over_records()),
        reads_now_(scenario.reads_now()),
        series_(scenario) {
    world_.members.resize(scenario.contexts.size() + 2);
  }

  Run run() && {
    for (const Action& action : scenario_.history) {
      offer(action);
      if (action.ends_call) run_.calls.emplace_back(run_.steps.size(), refused_);
    }
    if (scenario_.drains || scenario_.settles) {
      judge_suspects_at_end();
      if (newest_) release(*newest_);
      while (scenario_.drains && next_instant(INT64_MAX) != INT64_MAX) advance(next_instant(INT64_MAX) + 1);
      settle();
      run_.calls.emplace_back(run_.steps.size(), refused_);
    }
    return std::move(run_);
  }

 private:
  std::vector<const Row*>& being_pushed() { return world_.members[scenario_.contexts.size()]; }
  std::vector<const Row*>& looking_ahead() { return world_.members.back(); }

  void settle() {
    while (series_.next_due()) look_ahead(*series_.take_due());
    std::set<std::uint64_t> held;
    for (const auto& [due, arrived] : std::exchange(holds_, {})) held.insert(arrived);
    for (const std::uint64_t arrived : held) end_hold(*run_.rows[arrived]);
  }

  [[nodiscard]] bool is_jump(std::int64_t from, std::int64_t to) const {
    return scenario_.max_jump && to > from + *scenario_.max_jump;
  }

  void offer(const Action& action) {
    const bool is_push = action.kind == Action::Kind::push;
    const std::int64_t time = is_push || action.kind == Action::Kind::advance ? action.row.time() : 0;
    if (is_push && newest_ && is_jump(*newest_, time)) {
      refused_ += std::erase_if(suspects_, [&](const Action* suspect) { return is_jump(time, suspect->row.time()); });
      suspects_.push_back(&action);
      while (suspects_.size() >= 3) believe_first_suspect();
      return;
    }
    if (is_push || action.kind == Action::Kind::advance) {
      for (const Action* suspect : std::exchange(suspects_, {})) {
        if (suspect->row.time() <= time) {
          believe(*suspect);
        } else if (is_push) {
          ++refused_;
        } else {
          suspects_.push_back(suspect);
        }
      }
    }
    believe(action);
  }

  /// Those after it that are then no jump come in with it.
  void believe_first_suspect() {
    do {
      believe(*suspects_.front());
      suspects_.erase(suspects_.begin());
    } while (!suspects_.empty() && !is_jump(*newest_, suspects_.front()->row.time()));
  }

  void judge_suspects_at_end() {
    while (!suspects_.empty()) {
      const std::int64_t time = suspects_.front()->row.time();
      const bool is_usual_step = newest_ == gap_end_ && time - *newest_ <= 2 * gap_;
      if (suspects_.size() > 1 || is_usual_step || !is_jump(*newest_, time)) {
        believe_first_suspect();
      } else {
        suspects_.clear();
        ++refused_;
      }
    }
  }

  void believe(const Action& action) {
    const bool timed = action.kind == Action::Kind::push || action.kind == Action::Kind::advance;
    if (action.kind == Action::Kind::push && newest_ && is_jump(*newest_, action.row.time())) {
      gap_end_ = action.row.time();
      gap_ = action.row.time() - *newest_;
    }
    if (timed) newest_ = std::max(newest_, std::optional{action.row.time()});
    if (!newest_) return take(action);
    if (action.kind != Action::Kind::advance) held_.emplace(timed ? action.row.time() : *newest_, &action);
    release(*newest_ - scenario_.reorder);
  }

  void release(std::int64_t time) {
    while (!held_.empty() && held_.begin()->first <= time) {
      const auto node = held_.extract(held_.begin());
      advance(node.key());
      take(*node.mapped());
    }
    advance(time);
  }

  void take(const Action& action) {
    const auto act = [&action](Model& model) {
      action.kind == Action::Kind::push
          ? model.push(action.row)
          : model.change(action.kind == Action::Kind::group ? action.group : std::span{&action, 1});
    };
    if (scenario_.max_elements) {
      Model trial = *this;
      act(trial);
      if (trial.live() > *scenario_.max_elements) {
        ++refused_;
        return;
      }
    }
    act(*this);
  }

  [[nodiscard]] std::size_t live() const {
    std::set<const Row*> rows;
    for (const std::vector<const Row*>& members : world_.members) rows.insert(members.begin(), members.end());
    for (const Due& due : due_) rows.insert(std::get<const Row*>(due));
    for (const Memory& memory : scenario_.lookbacks) {
      for (const Row* row : world_.accepted) rows.insert(recall(memory, *row, world_));
    }
    return rows.size() - rows.count(nullptr);
  }

  const Row& completed(const Row& given) {
    const auto row = std::make_shared<Row>(given);
    row->arrival = run_.arrivals[row->serial] = run_.rows.size();
    if (scenario_.has_series_terms && !row->managed) series_.admit(*row, *world_.clock);
    for (std::size_t field = given_fields; const Term& term : scenario_.computed)
      row->cells[field++] = term.value({{row.get()}, &world_});
    return *run_.rows.emplace_back(row);
  }

  /// The truth value and links, where a test of a missing value counts as `unknown`.
  std::pair<bool, Links> check(const Formula& formula, Rows& rows, bool unknown) const {
    if (formula.kind == Kind::test) return {formula.test(rows).value_or(unknown), {}};
    if (formula.kind == Kind::forall || formula.kind == Kind::exists) {
      const bool deciding = formula.kind == Kind::exists;
      Links links;
      for (const Row* row : world_.members[formula.context]) {
        if (skips_dropped_ && dropped_.contains(row->arrival)) continue;
        rows[formula.variable] = row;
        const auto [truth, inner] = check(formula.parts[0], rows, !deciding);
        if (truth == deciding) links.merge(product({{{formula.variable, row->arrival}}}, inner));
      }
      return {links.empty() != deciding, links};
    }
    const bool flips = formula.kind == Kind::negation || formula.kind == Kind::implication;
    auto [a, left] = check(formula.parts[0], rows, unknown != flips);
    a = a != flips;
    if (formula.kind == Kind::negation) return {a, left};
    const auto [b, right] = check(formula.parts[1], rows, unknown);
    const bool deciding = formula.kind != Kind::conjunction;
    if (a != deciding && b != deciding) return {!deciding, product(left, right)};
    return {deciding, united(a == deciding ? left : Links{}, b == deciding ? right : Links{})};
  }

  void find_doubts(const Formula& formula, Rows& rows, const Violation& binding, Step& step) {
    if (formula.kind == Kind::forall) {
      for (const Row* row : world_.members[formula.context]) {
        if (skips_dropped_ && dropped_.contains(row->arrival)) continue;
        rows[formula.variable] = row;
        Violation wider = binding;
        wider.variables.push_back(formula.variable);
        wider.arrivals.push_back(row->arrival);
        find_doubts(formula.parts[0], rows, wider, step);
      }
    } else if (formula.kind == Kind::implication) {
      if (check(formula.parts[0], rows, false).first) find_doubts(formula.parts[1], rows, binding, step);
    } else {
      const std::size_t overflows_before = overflows;
      if (check(formula, rows, true).first == check(formula, rows, false).first) return;
      step.doubts.insert(binding);
      run_.doubts_an_overflow |= overflows > overflows_before;
    }
  }

  /// A test is false if it is so in any step while its record is judged, and otherwise unknown if it is so in any.
  void note_outcome(std::size_t number, Step& step) {
    const Formula& test = scenario_.constraints[number];
    for (const Row* row : world_.members[test.context]) {
      Rows rows{{row}, &world_};
      const Formula &is_tested = test.parts[0].parts[0], &body = test.parts[0].parts[1];
      if ((skips_dropped_ && dropped_.contains(row->arrival)) || !check(is_tested, rows, false).first) continue;

      std::optional<bool>& outcome = run_.outcomes.try_emplace({row->arrival, number}, true).first->second;
      if (!check(body, rows, true).first) {
        outcome = false;
      } else if (!check(body, rows, false).first) {
        step.doubts.insert({number, {row->arrival}, {0}});
        if (outcome == true) outcome.reset();
      }
    }
  }

  void note_passes(const Row& row, bool has_looked_ahead) {
    for (const auto& [judged, outcome] : run_.outcomes) {
      const auto [arrived, number] = judged;
      if (arrived == row.arrival && outcome == true &&
          scenario_.constraints[number].reach.has_value() == has_looked_ahead)
        run_.steps.back().passes.insert({number, {arrived}, {0}});
    }
  }

  /// The row as the `passed` contexts hold it, without the values that failed.
  const Row& as_passed(const Row& row) {
    const auto [own, is_new] = passed_rows_.try_emplace(row.arrival, std::make_shared<Row>(row));
    for (const Field field : {count, x}) {
      if (is_new && flag_of(row, field, scenario_, run_.outcomes) == 4) own->second->cells[field] = {};
    }
    return *own->second;
  }

  /// The passing of time is a step only if it changes something.
  void notice_time() {
    if (!reads_now_ || run_.steps.empty()) return;
    observe();
    const Step &before = run_.steps.end()[-2], &after = run_.steps.back();
    if (before.violations == after.violations && before.doubts == after.doubts) {
      run_.steps.pop_back();
    } else {
      resolve();
    }
  }

  void observe() {
    Step& step = run_.steps.emplace_back(Step{world_.clock});
    for (std::size_t number = 0; number < scenario_.constraints.size(); ++number) {
      skips_dropped_ = std::ranges::count(scenario_.resolutions, number, &Resolution::constraint) > 0;
      Rows rows{{}, &world_};
      const auto [truth, links] = check(scenario_.constraints[number], rows, true);
      for (const Link& link : truth ? Links{} : links.empty() ? Links{Link{}} : links) {
        Violation violation{number};
        for (const auto& [variable, arrived] : link) {
          violation.variables.push_back(variable);
          violation.arrivals.push_back(arrived);
        }
        step.violations.insert(violation);
      }
      if (scenario_.constraints[number].check) {
        note_outcome(number, step);
      } else if (std::ranges::count(scenario_.alarms, number, &Alarm::constraint) > 0) {
        find_doubts(scenario_.constraints[number], rows, {number}, step);
      }
    }
  }

  void changed() {
    if (scenario_.step_per_change) observe();
  }

  void step(const auto& changes) {
    const std::size_t before = run_.steps.size();
    changes();
    if (run_.steps.size() == before) observe();
    resolve();
  }

  void resolve() {
    std::optional<std::pair<Violation, std::vector<std::uint64_t>>> first;
    for (const auto& [constraint, policy] : scenario_.resolutions) {
      for (const Violation& violation : run_.steps.back().violations) {
        if (violation.constraint != constraint) continue;
        const bool waits =
            std::ranges::any_of(violation.arrivals, [this](auto one) { return undecided_.contains(one); });
        if (policy == "worst" && waits && std::ranges::count(disputes_, violation) == 0) disputes_.push_back(violation);
        if (const auto victims = victims_of(violation, policy); !first && !victims.empty())
          first = {violation, victims};
      }
    }
    if (first) drop(first->second, first->first);
  }

  [[nodiscard]] std::vector<std::uint64_t> victims_of(const Violation& violation, const std::string& policy) const {
    std::set<std::uint64_t> pushed, managed;
    for (std::size_t i = 0; i < violation.arrivals.size(); ++i) {
      if (policy == "latest" || policy == "all" || policy == "v" + std::to_string(violation.variables[i]))
        (run_.rows[violation.arrivals[i]]->managed ? managed : pushed).insert(violation.arrivals[i]);
    }
    const std::set<std::uint64_t>& victims = pushed.empty() ? managed : pushed;
    return {policy == "latest" && !victims.empty() ? std::prev(victims.end()) : victims.begin(), victims.end()};
  }

  void drop(const std::vector<std::uint64_t>& victims, const Violation& cause) {
    for (const std::uint64_t victim : victims) {
      const Row* const row = passed_rows_.contains(victim) ? passed_rows_[victim].get() : run_.rows[victim].get();
      const bool had_passed = undecided_.erase(victim) == 0 && !row->managed;
      if (awaited_.contains(victim)) {
        awaited_[victim] = cause;
      } else {
        run_.verdicts.push_back({had_passed ? "withdrawn" : "dropped", run_.steps.size(), world_.clock, victim, cause});
      }
      dropped_.insert(victim);
      std::erase_if(disputes_, [&](const Violation& dispute) { return blames(dispute, victim); });
      for (std::size_t number = 0; number < scenario_.contexts.size(); ++number) {
        // In a window of time, what was due stays due, and is then a step that changes nothing.
        const Context& context = scenario_.contexts[number];
        if (context.passed) context.last ? leave(number, row) : void(std::erase(world_.members[number], row));
      }
    }
    observe();
    resolve();
  }

  static bool blames(const Violation& dispute, std::uint64_t arrived) {
    return std::ranges::count(dispute.arrivals, arrived) > 0;
  }

  /// Returns whether it is to enter the passed contexts.
  bool judge(const Row& row) {
    while (undecided_.contains(row.arrival)) {
      const auto oldest =
          std::ranges::find_if(disputes_, [&](const Violation& one) { return blames(one, row.arrival); });
      if (oldest == disputes_.end()) {
        undecided_.erase(row.arrival);
        run_.verdicts.push_back({"passed", run_.steps.size(), world_.clock, row.arrival});
        break;
      }
      const Violation dispute = *oldest;
      const auto blame = [&](std::uint64_t one) {
        const auto count = std::ranges::count_if(disputes_, [&](const Violation& other) { return blames(other, one); });
        return std::tuple{undecided_.contains(one), count, one};
      };
      drop({std::ranges::max(dispute.arrivals, {}, blame)}, dispute);
    }
    return !dropped_.contains(row.arrival) && std::ranges::any_of(scenario_.contexts, &Context::passed);
  }

  void end_hold(const Row& row) {
    if (judge(row)) step([&] { arrive_everywhere(row, true); });
  }

  void arrive_everywhere(const Row& given, bool passed) {
    const Row& row = passed ? as_passed(given) : given;
    for (const std::size_t number : contexts_for(row)) {
      if (scenario_.contexts[number].passed == passed && is_in_time(row, number)) arrive(number, row);
    }
  }

  [[nodiscard]] std::vector<std::size_t> contexts_for(const Row& row) const {
    std::vector<std::size_t> wanted;
    for (std::size_t number = 0; number < scenario_.contexts.size(); ++number) {
      const Context& context = scenario_.contexts[number];
      Rows rows{{&row}, &world_};
      if (!context.managed && (!context.where || check(*context.where, rows, false).first)) wanted.push_back(number);
    }
    return wanted;
  }

  [[nodiscard]] bool is_in_time(const Row& row, std::size_t context) const {
    const std::optional<std::int64_t> keep = scenario_.contexts[context].keep;
    return !keep || row.time() + *keep > world_.clock;
  }

  [[nodiscard]] std::int64_t next_instant(std::int64_t latest) const {
    return std::min({latest, due_.empty() ? latest : std::get<0>(*due_.begin()),
                     holds_.empty() ? latest : holds_.begin()->first, series_.next_due().value_or(latest)});
  }

  void leave(std::size_t context, const Row* row) {
    std::erase(world_.members[context], row);
    std::erase_if(due_, [&](const Due& due) { return std::get<4>(due) == context && std::get<5>(due) == row; });
    changed();
  }

  void enter(std::size_t context, const Row* row) {
    if (!scenario_.contexts[context].passed || !dropped_.contains(row->arrival)) world_.members[context].push_back(row);
    changed();
  }

  void advance(std::int64_t time) {
    const auto is_due = [this](std::int64_t by) { return !due_.empty() && std::get<0>(*due_.begin()) <= by; };
    while (world_.clock && world_.clock < time) {
      while (series_.next_due() == world_.clock) look_ahead(*series_.take_due());
      while (!holds_.empty() && holds_.begin()->first == world_.clock)
        end_hold(*run_.rows[holds_.extract(holds_.begin()).value().second]);

      world_.clock = next_instant(reads_now_ ? std::min(time, instant_after(*world_.clock)) : time);
      if (!is_due(*world_.clock)) {
        notice_time();
        continue;
      }
      step([&] {
        while (is_due(*world_.clock)) {
          const auto [instant, enters, name, arrived, context, row] = due_.extract(due_.begin()).value();
          enters ? enter(context, row) : leave(context, row);
        }
      });
    }
    if (!world_.clock) world_.clock = time;
    run_.last_clock = world_.clock;
    if (!run_.first_clock) run_.first_clock = time;
  }

  void arrive(std::size_t number, const Row& row) {
    const Context& context = scenario_.contexts[number];
    std::vector<const Row*> peers{&row};
    std::ranges::copy_if(world_.members[number], std::back_inserter(peers), [&](const Row* other) {
      return std::ranges::all_of(context.per, [&](Field field) { return other->cells[field] == row.cells[field]; });
    });
    if (context.last && peers.size() > *context.last) {
      const Row* oldest = std::ranges::min(peers, {}, [](const Row* peer) {
        return std::pair{peer->time(), peer->arrival};
      });
      if (oldest == &row) return;
      leave(number, oldest);
    }
    if (context.keep) due_.emplace(row.time() + *context.keep, false, context.name, row.arrival, number, &row);
    if (row.time() + context.after <= world_.clock) return enter(number, &row);
    due_.emplace(row.time() + context.after, true, context.name, row.arrival, number, &row);
  }

  void push(const Row& given) {
    while (const Row* const overtaken = series_.take_overtaken(given, *world_.clock)) look_ahead(*overtaken);
    const Row& row = completed(given);
    const std::vector<std::size_t> wanted = contexts_for(row);
    const auto in_time = [&](std::size_t context) { return is_in_time(row, context); };
    if (!wanted.empty() && std::ranges::none_of(wanted, in_time) && !judges_each_ && !scenario_.has_series_terms) {
      ++refused_;
      return;
    }
    world_.accepted.push_back(&row);
    undecided_.insert(row.arrival);
    if (series_.looks_ahead()) awaited_[row.arrival] = std::nullopt;
    if (judges_each_) being_pushed() = {&row};
    step([&] { arrive_everywhere(row, false); });
    if (!series_.looks_ahead()) return conclude(row, being_pushed());

    note_passes(row, false);
    being_pushed().clear();
    if (judges_each_) step([] {});
    row.series ? series_.wait(row, *world_.clock) : look_ahead(row);
  }

  void look_ahead(const Row& row) {
    looking_ahead() = {&row};
    step([] {});
    if (const std::optional<Violation> cause = awaited_.extract(row.arrival).mapped())
      run_.verdicts.push_back({"dropped", run_.steps.size(), world_.clock, row.arrival, cause});
    conclude(row, looking_ahead());
  }

  /// `range` holds the row if variables over its type are still bound to it.
  void conclude(const Row& row, std::vector<const Row*>& range) {
    if (scenario_.hold) holds_.emplace(std::max(row.time() + *scenario_.hold, *world_.clock), row.arrival);
    const bool enters = !scenario_.hold && judge(row);
    note_passes(row, series_.looks_ahead());
    const bool leaves = !std::exchange(range, {}).empty();
    if (enters) step([&] { arrive_everywhere(row, true); });
    if (leaves && !enters) step([] {});
  }

  /// False if it removes an id that is absent.
  static bool edit(const Action& action, const Row& added, std::vector<const Row*>& rows) {
    const bool present = std::erase_if(rows, [&](const Row* row) { return row->id == action.row.id; }) > 0;
    if (action.kind == Action::Kind::add) rows.push_back(&added);
    return present || action.kind == Action::Kind::add;
  }

  void change(std::span<const Action> group) {
    auto rehearsal = world_.members;
    if (!std::ranges::all_of(
            group, [&](const Action& action) { return edit(action, action.row, rehearsal[action.context]); })) {
      ++refused_;
      return;
    }
    step([&] {
      for (const Action& action : group) {
        edit(action, completed(action.row), world_.members[action.context]);
        changed();
      }
    });
  }

  // Its instant, whether it enters, its context's name, its arrival; and then what it concerns.
  using Due = std::tuple<std::int64_t, bool, std::string, std::uint64_t, std::size_t, const Row*>;

  const Scenario& scenario_;
  bool judges_each_;
  bool reads_now_;
  SeriesKeeper series_;
  std::map<std::uint64_t, std::optional<Violation>> awaited_;  // The rows that look ahead, with what dropped them.
  std::map<std::uint64_t, std::shared_ptr<Row>> passed_rows_;
  World world_;
  std::set<Due> due_;
  std::optional<std::int64_t> newest_;
  std::vector<const Action*> suspects_;
  std::optional<std::int64_t> gap_end_;
  std::int64_t gap_ = 0;
  std::multimap<std::int64_t, const Action*> held_;
  std::size_t refused_ = 0;
  std::set<std::uint64_t> undecided_;  // by arrival
  std::set<std::uint64_t> dropped_;
  std::set<std::pair<std::int64_t, std::uint64_t>> holds_;
  std::vector<Violation> disputes_;
  bool skips_dropped_ = false;
  Run run_;
};

}  // namespace

Run run(const Scenario& scenario) { return Model{scenario}.run(); }

int flag_of(const Row& row, Field field, const Scenario& scenario, const Outcomes& outcomes) {
  std::set<int> flags;
  for (const auto& [judged, outcome] : outcomes) {
    const Check& check = *scenario.constraints[judged.second].check;
    if (judged.first == row.arrival && check.field == field && outcome)
      flags.insert(*outcome ? 1 : check.is_suspect ? 3 : 4);
  }
  return is_missing(row.cells[field]) ? 9 : flags.empty() ? 2 : *flags.rbegin();
}

}  // namespace naive
