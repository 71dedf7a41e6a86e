// The whole API of the checker. <infuse/service.hpp>, <infuse/fmt.hpp>, <infuse/catch2.hpp> and <infuse/adapt.hpp> are
// optional extras.
#pragma once

#include <infuse/checker.hpp>
#include <infuse/job.hpp>
#include <infuse/partitions.hpp>
#include <infuse/why.hpp>
