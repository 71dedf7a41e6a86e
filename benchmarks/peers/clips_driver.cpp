// Runs taxi.clp in embedded CLIPS 6.30 (Debian: libclips-dev) over a clean taxi CSV in time order, one record at a
// time.
//   g++ -std=c++20 -O2 -ffp-contract=off clips_driver.cpp -o driver -l:libclips.a && ./driver taxi.clp taxi.csv | sort
//   -u
// Debian builds that library unoptimised. For timing, compile its source package with -O2, which doubles its speed.
// The host keeps the windows and does the geometry; CLIPS does the joins. A violation that returns is printed again.
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <deque>
#include <vector>

extern "C" {
#include <clips/clips.h>
}

namespace {

struct Point {
  double x, y;
};
struct Area {
  const char* name;
  std::vector<Point> ring;
};
const Area areas[]{
    {"A", {{113.923059, 22.571615}, {113.864853, 22.573121}, {113.882534, 22.590556}, {113.901760, 22.590873}}},
    {"B", {{113.89455, 22.548391}, {113.864853, 22.573121}, {113.882534, 22.590556}, {113.90176, 22.590873}}},
    {"C",
     {{113.923059, 22.571615},
      {113.89455, 22.548391},
      {113.864853, 22.573121},
      {113.882534, 22.590556},
      {113.901761, 22.590873}}},
    {"D", {{114.02018, 22.559489}, {114.085411, 22.570902}, {114.060348, 22.503359}}},
    {"E", {{114.092304, 22.559489}, {114.142402, 22.571853}, {114.135879, 22.541416}, {114.08485, 22.532457}}},
    {"F",
     {{114.02018, 22.559489},
      {114.085411, 22.570902},
      {114.142402, 22.571853},
      {114.135879, 22.541416},
      {114.060348, 22.503359}}},
    {"G",
     {{113.927826, 22.565195},
      {114.015056, 22.55616},
      {114.019691, 22.528414},
      {113.937809, 22.514936},
      {113.902618, 22.531744}}},
    {"H", {{113.927826, 22.565195}, {114.015056, 22.55616}, {113.988792, 22.611317}}},
    {"I",
     {{113.927826, 22.565195},
      {114.015056, 22.55616},
      {114.019691, 22.528414},
      {113.937809, 22.514936},
      {113.902618, 22.531744}}},
};

bool inside(Point p, const std::vector<Point>& ring) {
  bool odd = false;
  Point b = ring.back();
  for (const Point a : ring) {
    if ((a.y > p.y) != (b.y > p.y)) odd ^= a.x - (a.x - b.x) * (a.y - p.y) / (a.y - b.y) < p.x;
    b = a;
  }
  return odd;
}

constexpr double cells_per_degree = 200, reach = 0.00101;
int64_t grid(double degrees) { return int64_t(std::floor(degrees * cells_per_degree)); }
int64_t cell(int64_t column, int64_t row) { return column * 100'003 + row; }

struct Fix {
  int64_t id, ms, speed, status;
  const char* taxi;
  Point at;
};

// Cuts the line in place: the result's `taxi` points into it.
Fix parse(char* line, int64_t id) {
  const auto number = [line](int from, int width) {
    int v = 0;
    std::from_chars(line + from, line + from + width, v);
    return v;
  };
  const std::chrono::sys_days day = std::chrono::year{number(0, 4)} / number(5, 2) / number(8, 2);
  const int64_t minutes = (int64_t{day.time_since_epoch().count()} * 24 + number(11, 2)) * 60 + number(14, 2);
  Fix fix{.id = id, .ms = minutes * 60'000 + int64_t{number(17, 2)} * 1000 + number(20, 3), .taxi = line + 24};
  const char* end = line + std::strlen(line);
  char* comma = std::strchr(line + 24, ',');
  *comma = '\0';
  const char* p = comma;
  int heading;
  const auto next = [&](auto& value) { p = std::from_chars(p + 1, end, value).ptr; };
  next(fix.at.x), next(fix.at.y), next(fix.speed), next(heading), next(fix.status);
  return fix;
}

// (distance x1 y1 x2 y2)
double distance(void* env) {
  const double dx = EnvRtnDouble(env, 1) - EnvRtnDouble(env, 3), dy = EnvRtnDouble(env, 2) - EnvRtnDouble(env, 4);
  return std::sqrt(dx * dx + dy * dy);
}

// (report rule v1 [v2])
void report(void* env) {
  std::printf("%s(VIOLATED,{(v1,%lld)", EnvRtnLexeme(env, 1), EnvRtnLong(env, 2));
  if (EnvRtnArgCount(env) == 3) std::printf(",(v2,%lld)", EnvRtnLong(env, 3));
  std::puts("})");
}

class Checker {
 public:
  explicit Checker(void* env) : env_(env) {}

  void push(const Fix& fix) {
    expire(fix.ms);
    const auto [x, y] = fix.at;
    passing_.push_back(add(arrival_, fix.id, x, y));
    if (fix.status != 0) {
      for (int64_t column = grid(x - reach); column <= grid(x + reach); ++column)
        for (int64_t row = grid(y - reach); row <= grid(y + reach); ++row)
          passing_.push_back(add(probe_, fix.id, fix.taxi, x, y, fix.speed, cell(column, row)));
      long_.push_back({fix.ms + 48'000, add(track_, fix.id, fix.taxi, x, y)});
      for (const Area& area : areas)
        if (inside(fix.at, area.ring)) long_.push_back({fix.ms + 48'000, add(in_, fix.id, fix.taxi, area.name)});
    }
    EnvRun(env_, -1);
    for (void* fact : passing_) EnvRetract(env_, fact);
    passing_.clear();
    // Filed once its probes are gone, so that it is never matched against them.
    if (fix.status != 0)
      short_.push_back({fix.ms + 20'000, add(recent_, fix.id, fix.taxi, x, y, fix.speed, cell(grid(x), grid(y)))});
  }

 private:
  struct Held {
    int64_t until;
    void* fact;
  };

  // Leaving the 48 s window can raise a violation, so each instant at which something leaves it is a step.
  void expire(int64_t now) {
    for (; !short_.empty() && short_.front().until <= now; short_.pop_front()) EnvRetract(env_, short_.front().fact);
    while (!long_.empty() && long_.front().until <= now) {
      const int64_t instant = long_.front().until;
      for (; !long_.empty() && long_.front().until == instant; long_.pop_front()) EnvRetract(env_, long_.front().fact);
      EnvRun(env_, -1);
    }
  }

  void set(field& slot, int64_t value) { slot.type = INTEGER, slot.value = EnvAddLong(env_, value); }
  void set(field& slot, double value) { slot.type = FLOAT, slot.value = EnvAddDouble(env_, value); }
  void set(field& slot, const char* value) { slot.type = SYMBOL, slot.value = EnvAddSymbol(env_, value); }

  // Fills the slots by position, which saves EnvPutFactSlot's look-up by name.
  void* add(void* deftemplate, auto... values) {
    fact* made = EnvCreateFact(env_, deftemplate);
    field* slot = made->theProposition.theFields;
    (set(*slot++, values), ...);
    return EnvAssert(env_, made);
  }

  void* env_;
  void* arrival_ = EnvFindDeftemplate(env_, "arrival");
  void* recent_ = EnvFindDeftemplate(env_, "recent");
  void* probe_ = EnvFindDeftemplate(env_, "probe");
  void* track_ = EnvFindDeftemplate(env_, "track");
  void* in_ = EnvFindDeftemplate(env_, "in");
  std::deque<Held> short_, long_;
  std::vector<void*> passing_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: driver TAXI.clp TAXI.csv\n", stderr), 2;
  std::FILE* file = std::fopen(argv[2], "r");
  if (!file) return std::perror(argv[2]), 2;

  void* env = CreateEnvironment();
  EnvDefineFunction2(env, "distance", 'd', PTIEF distance, "distance", "44n");
  EnvDefineFunction2(env, "report", 'v', PTIEF report, "report", "23iw");
  if (EnvLoad(env, argv[1]) != 1) return std::fprintf(stderr, "%s: cannot load the rules\n", argv[1]), 2;
  EnvSetFactDuplication(env, TRUE);  // ids are unique: skip the search for an equal fact
  EnvReset(env);

  Checker checker(env);
  char line[256];
  for (int64_t id = 0; std::fgets(line, sizeof line, file); ++id)
    if (id > 0) checker.push(parse(line, id));
}
