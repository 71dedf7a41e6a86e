#include "adapt/symbolic/sketch.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace infuse::adapt {
namespace {

/// One of the two searches.
struct Front {
  Front(bool forwards, Id state, const bdd& set) : forwards(forwards), layers{{{state, set}}}, seen{{state, set}} {}

  /// The cheaper front goes next; between equals, the one that has gone less far.
  [[nodiscard]] auto cost() const { return std::pair{layers.back().size(), layers.size()}; }

  bool forwards;
  std::vector<std::map<Id, bdd>> layers;  // by distance, then by state: what was first seen there
  std::unordered_map<Id, bdd> seen;
};

template <typename SetsByState>
bdd common(const SetsByState& sets, Id state, const bdd& set) {
  const auto found = sets.find(state);
  return found == sets.end() ? bddfalse : found->second & set;
}

class Sketch {
 public:
  Sketch(const Model& model, const Encoding& encoding, const std::vector<Guard>& guards, const Ids& tracked)
      : model_(model), encoding_(encoding), guards_(guards), tracked_(tracked) {
    for (const Id variable : tracked) {
      levels_ &= encoding.variable(variable);
      if (!encoding.layout().written[variable]) continue;
      const bdd at_origin = bdd_ithvar(encoding.layout().level_of[variable] + 1);
      levels_ &= at_origin;
      unchanged_ &= bdd_biimp(encoding.variable(variable), at_origin);
    }
  }

  std::optional<Ids> loop(Id first, const Guard& origins) {
    const Transition& transition = model_.transitions[first];
    const bdd home = blurred(origins) & unchanged_;
    Front out{true, transition.target, cross(first, true, home)};
    Front back{false, transition.source, home};
    for (Front* front = &out; !front->layers.back().empty(); advance(*front)) {
      for (const auto& [state, set] : front->layers.back()) {
        const bdd meeting = common((front == &out ? back : out).seen, state, set);
        if (is_empty(meeting)) continue;
        const bdd pair = bdd_satoneset(meeting, levels_, bddfalse);
        Ids loop = retrace(out, state, pair);
        loop.push_back(first);
        std::ranges::reverse(loop);
        std::ranges::copy(retrace(back, state, pair), std::back_inserter(loop));
        return loop;
      }
      front = out.cost() <= back.cost() ? &out : &back;
    }
    return std::nullopt;
  }

 private:
  void advance(Front& front) {
    std::map<Id, bdd> next;
    for (const auto& [state, set] : front.layers.back()) {
      for (const Id transition : edges(state, front.forwards)) {
        const bdd arrived = cross(transition, front.forwards, set);
        if (is_empty(arrived)) continue;
        bdd& seen = front.seen[end_of(transition, front.forwards)];
        const bdd fresh = arrived - seen;
        if (is_empty(fresh)) continue;
        seen |= fresh;
        next[end_of(transition, front.forwards)] |= fresh;
      }
    }
    front.layers.push_back(std::move(next));
  }

  /// The transitions from a pair that a front has seen to where it set out, in that order.
  Ids retrace(const Front& front, Id state, bdd set) {
    std::size_t distance = front.layers.size() - 1;
    while (is_empty(common(front.layers[distance], state, set))) --distance;
    Ids path;
    while (distance-- > 0) {
      for (const Id transition : edges(state, !front.forwards)) {
        const Id previous = end_of(transition, !front.forwards);
        if (!front.layers[distance].contains(previous)) continue;
        const bdd earlier = common(front.layers[distance], previous, cross(transition, !front.forwards, set));
        if (is_empty(earlier)) continue;
        path.push_back(transition);
        state = previous;
        set = earlier;
        break;
      }
    }
    return path;
  }

  [[nodiscard]] const Ids& edges(Id state, bool forwards) const {
    return forwards ? model_.states[state].exits : model_.states[state].entries;
  }

  [[nodiscard]] Id end_of(Id transition, bool forwards) const {
    return forwards ? model_.transitions[transition].target : model_.transitions[transition].source;
  }

  bdd cross(Id transition, bool forwards, const bdd& set) {
    if (is_empty(guards_[transition].set)) return bddfalse;
    if (tracked_.empty()) return set;
    const auto [guard, fresh] = blurred_guards_.try_emplace(transition);
    if (fresh) guard->second = blurred(guards_[transition]);
    Literals action = model_.rule_of(transition).action;
    std::erase_if(action, [this](Literal literal) { return !has(tracked_, literal.variable); });
    return forwards ? encoding_.after(set & guard->second, action) : encoding_.given(set, action) & guard->second;
  }

  /// What a guard that is not empty says about the tracked variables.
  [[nodiscard]] bdd blurred(const Guard& guard) const {
    Ids untracked;
    std::ranges::set_difference(guard.support, tracked_, std::back_inserter(untracked));
    return untracked.size() == guard.support.size() ? bddtrue : encoding_.exists(guard.set, untracked);
  }

  const Model& model_;
  const Encoding& encoding_;
  const std::vector<Guard>& guards_;
  const Ids& tracked_;
  bdd levels_ = bddtrue;     // all that a pair has values for
  bdd unchanged_ = bddtrue;  // the pairs of an origin with itself
  std::unordered_map<Id, bdd> blurred_guards_;
};

}  // namespace

std::optional<Ids> sketch_loop(const Model& model, const Encoding& encoding, const std::vector<Guard>& guards,
                               const Ids& tracked, Id first, const Guard& origins) {
  return Sketch{model, encoding, guards, tracked}.loop(first, origins);
}

}  // namespace infuse::adapt
