// How a run is stopped. An interrupt first ends the reading, so that what was read can be checked. If that takes more
// than a moment, the checking is abandoned too. A later interrupt ends the process at once.
#pragma once

namespace infuse::cli {

struct Abandoned {};

/// For SIGINT and SIGTERM, unless the program was started with them ignored, as a job in the background is.
void stop_on_interrupt();

/// SIGHUP is then only noted.
void catch_hangups();

/// Whether there has been one since the last time.
bool take_hangup();

/// Whether there has been an interrupt since the last time. Its moment of grace then starts afresh, since the run may
/// have spent the first one waiting for input.
bool take_interrupt();

/// Throws Abandoned if an interrupt's moment of grace is over. Any thread may call it.
void abandon_if_overdue();

}  // namespace infuse::cli
