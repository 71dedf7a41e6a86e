// Not every build of Catch2 2 brings its own main.
#ifdef CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif
