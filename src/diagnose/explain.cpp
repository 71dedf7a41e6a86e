#include "diagnose/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "diagnose/warnings.hpp"
#include "expr/box_filter.hpp"
#include "partition/partitions.hpp"
#include "plan/column_plan.hpp"
#include "plan/strategy.hpp"

#include "syntax/text.hpp"

namespace infuse::diagnose {
namespace {

using language::Expr;
using language::Op;

constexpr std::string_view remedy =
    "a condition that every violation meets would help, such as equal keys (a.id == b.id), a band "
    "(abs(a.x - b.x) <= 5) or a limit on a distance";

Expr with_constants_last(Expr formula) {
  for (Expr& operand : formula.operands) operand = with_constants_last(std::move(operand));
  if (!formula.is_comparison() || formula.operands[0].op != Op::constant) return formula;
  return operation(mirrored(formula.op), formula.type, {formula.operands[1], formula.operands[0]});
}

std::string_view in_words(aggregate::Method method) {
  switch (method) {
    case aggregate::Method::count:
      return "a count, in O(1)";
    case aggregate::Method::distinct:
      return "a table of its values, in O(1)";
    case aggregate::Method::sum:
    case aggregate::Method::sum_and_squares:
    case aggregate::Method::line:
      return "exact sums, in O(1)";
    case aggregate::Method::sorted_by_value:
    case aggregate::Method::sorted_by_time:
      return "a sorted list, in O(log n)";
    default:
      return "a queue of candidates, in O(1)";
  }
}

std::string_view series_in_words(const Expr& term) {
  if (term.op == Op::increase || term.op == Op::time_avg) return in_words(aggregate::Method::sum);
  if (term.op == Op::next) return "a queue, in O(1)";
  if (term.op != Op::over && term.op != Op::over_last && term.op != Op::around) return "one value, in O(1)";
  if (term.kind() == language::Aggregate::mad) return "a sorted list, in O(log² n)";
  return in_words(aggregate::method_for(term.kind(), true));
}

class Explainer {
 public:
  Explainer(const language::Program& program, const language::Constraint& constraint, std::vector<std::string>& lines)
      : program_(program), constraint_(constraint), lines_(lines) {}

  void explain(const std::string& name, const plan::Strategy& strategy) {
    if (strategy.clauses.empty()) {
      say("{}: infuse (the paper's runtime tree)", name);
      warn("each change meets the whole window, and the tree's memory grows with it, because {}", strategy.objection);
      if (contains(constraint_.formula, Op::aggregate)) warn("each aggregate must scan its context each time");
      scans_ = true;
    } else {
      say("{}: indexed join", name);
      for (const plan::JoinedClause& clause : strategy.clauses) explain(clause.join, clause.paths);
    }
    if (constraint_.resolution)
      say("  resolved: it skips dropped records, and is checked in turn on the calling thread");
    if (constraint_.reads_clock())
      say("  now: a binding is checked again only when one of its tests of the clock changes");
    explain_series_terms(constraint_.formula);
    explain_look_ahead();
    warn_of_expiry(constraint_.formula, 0);
    for (const std::string& warning : warnings_) say("  warning: {}", warning);
    if (scans_) say("  hint: {}", remedy);
  }

 private:
  template <typename... Arguments>
  void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    lines_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  template <typename... Arguments>
  void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    std::string warning = fmt::format(format, std::forward<Arguments>(arguments)...);
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
  }

  void explain_series_terms(const Expr& expr) {
    for (const Expr& operand : expr.operands) explain_series_terms(operand);
    if (expr.op != Op::field) return;

    const std::size_t type = program_.type_of(constraint_.variables[expr.variable].context);
    if (expr.index < language::first_hidden(program_.records[type])) return;
    const Expr& term = program_.term_of(type, expr.index);
    const std::string written = spelling(expr, program_, constraint_);
    if (!is_series(term.op) || !said_.insert(written).second) return;

    std::vector<std::string_view> key;
    for (const std::uint32_t field : program_.computations[type].series_key)
      key.emplace_back(program_.records[type].fields[field].name);
    say("  {}: kept up{}{} as {}", written, key.empty() ? "" : " for each ", fmt::join(key, ", "),
        series_in_words(term));
    explain_series_terms(swapped(term, 0, expr.variable));
  }

  void explain_look_ahead() {
    if (constraint_.variables.empty() || !window(0).looks_ahead) return;
    const Duration reach = *program_.computations[program_.type_of(constraint_.variables.front().context)].reach();
    say("  it looks ahead, so {} is judged {} after its time", name(0), to_string(reach));
  }

  void explain(const plan::Join& join, const plan::Paths& paths) {
    join_ = &join;
    for (const plan::Query& query : join.queries) {
      if (query.aggregation) continue;
      for (const plan::QuerySource& source : query.sources) {
        const Expr filter = with_constants_last(connect(Op::all, source.filter));
        if (filter != Expr{})
          say("  {} matters only if {}", name(source.variable), spelt({&filter, 1}, source.variable));
      }
    }
    const bool symmetric = !join.trigger && is_symmetric(join);
    for (const plan::Path& link : paths.links) {
      const bool mirrored = symmetric && &link != &paths.links.front();
      const std::uint32_t variable = link.given.front();
      if (!join.searches_from(variable)) continue;
      say("  when {} {}: {}", name(variable), arrival_in_words(variable),
          mirrored ? "the same search serves, as the rule is symmetric" : steps(link));
    }
    for (std::size_t number = 1; number < join.queries.size(); ++number) {
      const plan::Query& query = join.queries[number];
      if (query.aggregation) {
        explain_aggregate(join, number, paths.blocks[number]);
      } else {
        explain(query, paths.blocks[number]);
      }
    }
    explain_split(join);
    if (!join.trigger) explain_memory(paths);
  }

  void explain(const plan::Query& block, const plan::BlockPaths& paths) {
    const bool keyed = block.upkeep == plan::Upkeep::keyed;
    const std::uint32_t first = block.sources.front().variable;
    say("  exists {}: {}", name(first),
        keyed && !paths.witness.hops.front().is_guarded() ? "any element will do" : steps(paths.witness));
    if (block.upkeep == plan::Upkeep::witnessed) {
      say("  when {} enters or leaves {}: each {} keeps one witness; of those with none, {}", name(first),
          context(first), name(paths.witness.given.front()), steps(paths.owners));
    }
    if (block.upkeep == plan::Upkeep::witnessed) warn_of_churn(paths.owners.hops.front(), first);
    for (const plan::Path& delta_query : paths.delta_queries) {
      const std::uint32_t changed = delta_query.given.front();
      if (delta_query.hops.empty()) continue;
      if (block.upkeep == plan::Upkeep::witnessed) {
        say("  when {} gains or loses its witness: {}", name(changed), steps(delta_query));
      } else {
        say("  when {} enters or leaves {}{}: {}", name(changed), context(changed),
            keyed ? " as the only one of its key" : "", steps(delta_query));
      }
    }
  }

  void explain_aggregate(const plan::Join& join, std::size_t number, const plan::BlockPaths& paths) {
    const plan::Aggregation& aggregation = *join.queries[number].aggregation;
    const std::uint32_t variable = aggregation.written.variable;
    const std::string written = spelling(aggregation.written, program_, constraint_);
    if (!said_.insert(written).second) return;
    if (const std::optional<plan::Grouping>& grouping = aggregation.grouping) {
      say("  {}: kept up{} as {}", written,
          grouping->own_key.empty() ? "" : " for each " + spelt(grouping->own_key, variable),
          in_words(grouping->method));
    } else {
      const plan::Hop& hop = paths.witness.hops.front();
      say("  {}: worked out each time; {}", written, how(hop));
      const bool is_narrow = hop.box != Expr{} || std::ranges::all_of(hop.guards, &plan::Guard::has_grid);
      warn(
          "{} must scan {} each time, because {} cannot be kept up; it can where the value is of {} alone, and only "
          "equal keys and '{} != ...' tie it to other variables",
          written,
          is_narrow ? "what it finds" : (hop.is_guarded() ? "all of its key in " : "all of ") + context(variable),
          spelling(as_written(aggregation.obstacle), program_, constraint_), name(variable), name(variable));
    }
    for (const plan::Path& delta_query : paths.delta_queries) explain_delta_query(delta_query, variable);
  }

  void explain_delta_query(const plan::Path& delta_query, std::uint32_t changed) {
    std::vector<std::string> parts;
    for (const plan::Hop& hop : delta_query.hops) {
      parts.push_back(how(hop));
      const language::Window& own = window(hop.variable);
      const auto finds_few = [&](const plan::Guard& guard) {
        return guard.has_grid() || (own.last == 1 && plan::covers_per(guard.own.terms, own));
      };
      const bool stays_one_instant = own.keep && *own.keep - own.after <= Duration{1};
      if (hop.band || own.momentary || stays_one_instant || constraint_.variables[hop.variable].aggregated ||
          std::ranges::all_of(hop.guards, finds_few))
        continue;
      warn("each change to {} looks again at every {}{} in {}, for as long as that stays there", context(changed),
           name(hop.variable), hop.is_guarded() ? " of its key" : "", context(hop.variable));
    }
    if (parts.empty()) return;
    const std::string line =
        fmt::format("  when {} enters or leaves {}: {}", name(changed), context(changed), fmt::join(parts, ", then "));
    if (said_.insert(line).second) lines_.push_back(line);
  }

  /// It puts the aggregates back into the formula.
  [[nodiscard]] Expr as_written(Expr expr) const {
    if (expr.op == Op::summary) return join_->queries[expr.index].aggregation->written;
    for (Expr& operand : expr.operands) operand = as_written(std::move(operand));
    return expr;
  }

  void explain_split(const plan::Join& join) {
    if (!join.splits() || constraint_.resolution) return;
    const auto& links = join.queries.front().sources;
    const plan::QuerySource& keyed =
        *std::ranges::find_if(links, [](const plan::QuerySource& link) { return !link.split.empty(); });
    std::string copies;
    for (const plan::Query& query : join.queries) {
      for (const plan::QuerySource& source : query.sources) {
        if (source.split.empty()) copies += fmt::format("; each shard has all of {}", context(source.variable));
      }
    }
    say("  threads share it by {}{}", spelt(keyed.split, keyed.variable), copies);
  }

  void explain_memory(const plan::Paths& paths) {
    if (paths.links.size() < 2) return;
    const std::vector<plan::Hop>& hops = paths.links.front().hops;
    const std::string_view which =
        std::ranges::all_of(hops, &plan::Hop::is_guarded) ? "n records that the guards relate" : "a window of n";
    say("  memory: {} can have n^{} violations standing", which, paths.links.size());
  }

  static bool is_symmetric(const plan::Join& join) {
    const plan::Query& root = join.queries.front();
    const Expr all = connect(Op::all, root.conditions);
    if (root.sources.size() != 2 || !is_plain(all)) return false;
    const plan::QuerySource &a = root.sources[0], &b = root.sources[1];
    return a.context == b.context && a.filter == b.filter && a.split == b.split &&
           canonical(all) == canonical(swapped(all, a.variable, b.variable));
  }

  std::string steps(const plan::Path& path) {
    std::vector<std::string> parts;
    for (const plan::Hop& hop : path.hops) {
      parts.push_back(how(hop));
      warn_of_growth(hop, path);
    }
    return parts.empty() ? "test it alone" : fmt::format("{}", fmt::join(parts, ", then "));
  }

  [[nodiscard]] std::string how(const plan::Hop& hop) const {
    std::vector<std::string> indexes;
    for (const plan::Guard& guard : hop.guards) {
      if (!guard.finds_all()) indexes.push_back(index(as_written(guard.own, hop), hop.variable));
    }
    indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
    std::string means = fmt::format("{}", fmt::join(indexes, " or "));
    if (hop.box != Expr{} && !std::ranges::all_of(hop.guards, &plan::Guard::has_grid))
      means += (means.empty() ? "" : ", and among many of one key by ") + boxes(hop);
    if (means.empty()) return fmt::format("scan {} for {}", context(hop.variable), name(hop.variable));
    return fmt::format("find {} by {}", name(hop.variable), means);
  }

  static expr::KeyPlan as_written(expr::KeyPlan key, const plan::Hop& hop) {
    std::ranges::stable_sort(key.terms, {}, [&](const Expr& term) {
      const Expr own = swapped(term, 0, hop.variable);
      return std::ranges::find_if(hop.keys,
                                  [&](const Expr& equation) { return std::ranges::count(equation.operands, own) > 0; });
    });
    return key;
  }

  [[nodiscard]] std::string index(const expr::KeyPlan& key, std::uint32_t variable) const {
    const auto& [terms, metric, point, reach] = key;
    if (metric == expr::Metric::none) return "a hash index on " + spelt(terms, variable);
    const bool planar = metric == expr::Metric::planar;
    return fmt::format("a {} grid on {}{} (within {}{})", planar ? "planar" : "great-circle", spelt(point, variable),
                       terms.empty() ? "" : " for each " + spelt(terms, variable), reach, planar ? "" : " m");
  }

  [[nodiscard]] std::string boxes(const plan::Hop& hop) const {
    std::vector<Expr> terms;
    for (expr::Axis& axis : expr::axes_of(hop.box, hop.variable)) terms.push_back(std::move(axis.term));
    return fmt::format("{} on {}{}", terms.size() == 1 ? "an ordered index" : "a box index", spelt(terms, hop.variable),
                       hop.band ? " (a band)" : "");
  }

  void warn_of_growth(const plan::Hop& hop, const plan::Path& path) {
    if (hop.growth == plan::Growth::nothing) return;
    const auto loose = std::ranges::find_if(
        hop.conditions, [&](const Expr& condition) { return !plan::is_tight(condition, hop.variable); });
    std::string cause =
        "a change to " + context(path.given.empty() ? hop.variable : path.given.front()) + " can concern any of them";
    if (loose != hop.conditions.end()) {
      cause = contains(*loose, Op::block) ? "a quantifier is tested for each"
                                          : "no index answers " + spelling(as_written(*loose), program_, constraint_);
    } else if (&hop != &path.hops.back()) {
      cause = "each is a start for the variables after it";
    }
    if (hop.growth == plan::Growth::key) {
      return warn("a key that many records of {} share costs time with their number, because {}", context(hop.variable),
                  cause);
    }
    warn("{} scan {} for {}, because {}", hop.box == Expr{} ? "must" : "may have to", context(hop.variable),
         name(hop.variable), cause);
    scans_ = true;
  }

  /// All the owners that one witness serves look for another when it leaves.
  void warn_of_churn(const plan::Hop& to_owners, std::uint32_t witness) {
    const language::Window &own = window(witness), &owners = window(to_owners.variable);
    const bool short_lived = own.last || (own.keep && (!owners.keep || *owners.keep > 2 * *own.keep));
    if (!short_lived || owners.last || to_owners.band || std::ranges::all_of(to_owners.guards, &plan::Guard::has_grid))
      return;
    warn(
        "each {} that leaves {} can cost time with all {} {}, because they outlive their witnesses and must find new "
        "ones",
        name(witness), context(witness), to_owners.is_guarded() ? "of its key in" : "of", context(to_owners.variable));
  }

  [[nodiscard]] std::string arrival_in_words(std::uint32_t variable) const {
    if (window(variable).looks_ahead) return "has waited";
    return window(variable).momentary ? "arrives" : "enters " + context(variable);
  }

  /// Terms over variable 0, as terms of `variable`.
  [[nodiscard]] std::string spelt(std::span<const Expr> terms, std::uint32_t variable) const {
    std::vector<std::string> parts;
    for (const Expr& term : terms) parts.push_back(spelling(swapped(term, 0, variable), program_, constraint_));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  /// An element that was covered becomes a violation when its witness expires first.
  void warn_of_expiry(const Expr& formula, language::Variables universals) {
    if (formula.op == Op::exists && window(formula.variable).keep) {
      for (std::uint32_t outer = 0; outer < constraint_.variables.size(); ++outer) {
        if ((universals & free_variables(formula) & language::only(outer)) != 0)
          compare_windows(formula.variable, outer);
      }
    }
    if (formula.op == Op::forall) universals |= language::only(formula.variable);
    for (const Expr& operand : formula.operands) warn_of_expiry(operand, universals);
  }

  void compare_windows(std::uint32_t covering, std::uint32_t covered) {
    const Duration shorter = *window(covering).keep;
    const std::optional<Duration> longer = window(covered).keep;
    if (!longer || *longer <= shorter) return;  // against a context with no duration, it is a heartbeat
    warn(
        "{0} (keep {1}) expires before {2} (keep {3}), which it must cover; a covered {4} becomes a violation "
        "when its {5} expires, unless {0} keeps at least {3}",
        context(covering), to_string(shorter), context(covered), to_string(*longer), name(covered), name(covering));
  }

  [[nodiscard]] const std::string& name(std::uint32_t variable) const { return constraint_.variables[variable].name; }
  [[nodiscard]] const std::string& context(std::uint32_t variable) const {
    return program_.context_infos[constraint_.variables[variable].context].name;
  }
  [[nodiscard]] const language::Window& window(std::uint32_t variable) const {
    return program_.contexts[constraint_.variables[variable].context].window;
  }

  const language::Program& program_;
  const language::Constraint& constraint_;
  std::vector<std::string>& lines_;
  std::vector<std::string> warnings_;
  std::set<std::string> said_;
  const plan::Join* join_ = nullptr;
  bool scans_ = false;
};

/// Of a fed context, if nothing bounds it.
std::optional<std::string_view> how_it_grows(const language::Window& window) {
  if (window.keep || (window.last && window.per.empty())) return std::nullopt;
  return window.last ? "keeps every key for good, so memory grows with the keys; a duration beside its 'keep last' "
                       "forgets old ones"
                     : "keeps all, so memory grows with the stream";
}

std::string how_columns_serve(const language::Program& program, const plan::Strategies& strategies) {
  const auto plan = plan::plan_columns(program, strategies);
  if (const auto* const objection = std::get_if<std::string>(&plan))
    return "columns: this file is checked a record at a time, since " + *objection;
  return "columns: while records come in order of time, all of this is checked a batch of columns at a time";
}

}  // namespace

std::string explain(const language::Program& program) {
  const plan::Strategies strategies{program, Steps::record, true};
  std::vector<std::string> lines;
  std::vector<bool> used(program.contexts.size());
  std::vector<std::string> splits(program.constraints.size());
  for (const Partitioning& partitioning : partition::partitionings(program)) {
    for (const std::size_t number : partitioning.constraints) splits[number] = partitioning.description;
  }
  for (std::size_t number = 0; number < program.constraints.size(); ++number) {
    Explainer{program, program.constraints[number], lines}.explain(program.constraint_infos[number].name,
                                                                   strategies.constraints[number]);
    lines.push_back("  on Spark it splits " + splits[number]);
    for (const language::Variable& variable : program.constraints[number].variables) used[variable.context] = true;
  }
  if (!program.constraints.empty()) lines.push_back(how_columns_serve(program, strategies));
  for (std::size_t number = 0; number < program.declared_contexts; ++number) {
    const ContextInfo& info = program.context_infos[number];
    const std::optional<std::string_view> growth = how_it_grows(program.contexts[number].window);
    if (!info.managed && growth) lines.push_back(fmt::format("warning: {} {}", info.name, *growth));
    if (!used[number]) lines.push_back(fmt::format("warning: no constraint uses the context {}", info.name));
  }
  for (std::size_t type = 0; type < program.records.size(); ++type) {
    const language::Computation& computation = program.computations[type];
    if (computation.has_series_terms() && !computation.series_key.empty() && !computation.series_keep) {
      lines.push_back(
          fmt::format("note: every series of {} is kept for good, so memory grows with the keys; a 'keep' after its "
                      "'per' forgets silent ones",
                      program.records[type].name));
    }

    const auto grows = [](const language::Lookback& memory) { return !memory.per.empty() && !memory.within; };
    if (program.records[type].fed && std::ranges::any_of(program.computations[type].lookbacks, grows)) {
      lines.push_back(
          fmt::format("warning: 'previous' keeps a {} of every key for good, so memory grows with the keys; 'within' "
                      "forgets old ones",
                      program.records[type].name));
    }
  }
  for (const std::string& warning : warnings(program)) lines.push_back("warning: " + warning);
  if (program.constraints.empty()) lines.emplace_back("warning: there are no constraints");
  std::string text;
  for (const std::string& line : lines) text += syntax::printable(line) + '\n';
  return text;
}

}  // namespace infuse::diagnose
