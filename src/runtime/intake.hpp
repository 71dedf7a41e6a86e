#pragma once

#include <cassert>
#include <functional>
#include <span>
#include <vector>

#include "store/store.hpp"
#include "timeline/timeline.hpp"

namespace infuse::runtime {

/// Hands a chunk's inputs to the timeline in turn. The stores make and mark their elements a slice at a time, which is
/// a run of inputs for one record type or context.
class Intake {
 public:
  Intake(const language::Program& program, const plan::ElementLayouts& layouts, store::Stores& stores,
         timeline::Timeline& timeline, expr::Externs& externs, std::size_t slice_size)
      : program_(program),
        layouts_(layouts),
        stores_(stores),
        timeline_(timeline),
        scope_{&externs},
        slice_size_(slice_size) {}

  /// Gives the next chunk of a call, or null after the last.
  using Chunks = std::function<const store::Chunk*()>;

  /// Starts a call. Both must last until it ends.
  void open(const store::Chunk& first, const Chunks& more) {
    chunk_ = &first;
    rest_ = first.inputs();
    index_ = 0;
    more_ = &more;
  }

  /// Goes on with the call that another intake has paused.
  void continue_from(const Intake& earlier) {
    assert(earlier.is_between_slices());
    std::tie(chunk_, rest_, index_, more_) = std::tie(earlier.chunk_, earlier.rest_, earlier.index_, earlier.more_);
  }

  /// It fetches the call's next chunk if it must.
  bool has_input() {
    while (rest_.empty() && made_rest_.empty() && more_ != nullptr) fetch_chunk();
    return !rest_.empty() || !made_rest_.empty();
  }

  /// Whether the call has certainly no more input. It fetches nothing.
  [[nodiscard]] bool is_finished() const {
    return rest_.empty() && made_rest_.empty() && (more_ == nullptr || !*more_);
  }

  [[nodiscard]] bool is_between_slices() const { return made_rest_.empty(); }

  /// Takes the next input, a whole group, or some of a slice.
  void take() {
    if (made_rest_.empty() && timeline_.newest() == window::no_time && refuse_stray_start()) return;
    if (made_rest_.empty() && !start_pushing()) return take_other();
    timeline_.push(made_rest_, *layout_, index_);
  }

  /// Likewise, but records go to the column operators, at most so many at once. It returns false, and takes nothing, if
  /// the next record needs an element.
  bool take_as_columns(std::size_t most_rows);

  [[nodiscard]] std::uint64_t records() const { return pushed_ + added_; }
  [[nodiscard]] std::uint64_t pushed() const { return pushed_; }
  void count_from(std::uint64_t pushed) { pushed_ = pushed; }

 private:
  using Inputs = std::span<const store::Input>;

  void fetch_chunk();
  bool refuse_stray_start();
  bool start_pushing();
  void take_other();
  void change(Inputs group);
  void make_added(Inputs slice);
  [[nodiscard]] static Inputs slice_of(Inputs inputs, std::size_t most);
  void refuse_values(const store::Input& input);
  void refuse(const store::Input& input, Value id);

  const language::Program& program_;
  const plan::ElementLayouts& layouts_;
  store::Stores& stores_;
  timeline::Timeline& timeline_;
  expr::Scope scope_;
  std::size_t slice_size_;

  const store::Chunk* chunk_ = nullptr;
  const Chunks* more_ = nullptr;
  Inputs rest_;
  std::size_t index_ = 0;
  std::vector<base::Element*> made_;
  std::span<base::Element* const> made_rest_;  // These were made for a slice of pushes, and are not yet pushed.
  const plan::ElementLayout* layout_ = nullptr;
  std::vector<window::Edit> edits_;
  std::uint64_t pushed_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace infuse::runtime
