// Says what is going unchecked while the server runs, since it may never come to a summary at its end.
#pragma once

#include <infuse/summary.hpp>

#include "serve/alertmanager.hpp"

namespace infuse::serve {

class Watch {
 public:
  /// The Alertmanager may be null.
  Watch(Board& board, Metrics& metrics, Log& log, const Alertmanager* alertmanager);

  /// It is called every so often, with the job's summary so far.
  void note(Summary summary, const Rules& rules, const Summary::Wording& wording);

 private:
  Board& board_;
  Metrics& metrics_;
  Log& log_;
  const Alertmanager* alertmanager_;
  std::size_t logged_warnings_ = 0;
};

}  // namespace infuse::serve
