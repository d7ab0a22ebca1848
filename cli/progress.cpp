#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <indicators/details/stream_helper.hpp>
#include <mutex>
#include <sstream>
#include <utility>

namespace ridgeback::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::string drawn(const Progress& progress, double seconds) {
  const char* stage = progress.stage == Progress::Stage::reading ? "Reading " : "Working ";
  const std::string rate =
      fmt::format("{} rows/s", fmt::group_digits(std::lround(double(progress.done) / seconds)));
  if (!(progress.share > 0))
    return fmt::format("{}{} rows, {}", stage, fmt::group_digits(progress.done), rate);
  const long left = std::lround(std::ceil(seconds * (1 - progress.share) / progress.share));
  std::ostringstream bar;
  indicators::details::ProgressScaleWriter(bar, 20, "=", ">", " ")
      .write(static_cast<float>(100 * progress.share));
  return fmt::format("{}[{}] {:3.0f}%  {}  {}:{:02} left", stage, bar.str(), 100 * progress.share,
                     rate, left / 60, left % 60);
}

struct Bar {
  std::mutex mutex;
  Clock::time_point next = Clock::now() + 700ms;  // Short work shows nothing.
  Clock::time_point pass_start = Clock::now();
  Progress last;
  std::size_t width = 0;  // Of what is shown.

  void update(const Progress& progress) {
    const std::lock_guard lock(mutex);
    const Clock::time_point now = Clock::now();
    if (progress.done < last.done || progress.stage != last.stage) pass_start = now;
    last = progress;
    if (now < next || now < pass_start + 50ms) return;
    next = now + 100ms;
    const double seconds = std::chrono::duration<double>(now - pass_start).count();
    const std::string line = drawn(progress, seconds);
    width = std::max(width, line.size());
    std::fputs(fmt::format("\r{:<{}}", line, width).c_str(), stderr);
  }
};

Bar& bar() {
  static Bar only;
  return only;
}

}  // namespace

std::function<void(const Progress&)> progress_bar() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [&shown = bar()](const Progress& progress) { shown.update(progress); };
}

void clear_progress() {
  const std::lock_guard lock(bar().mutex);
  if (bar().width == 0) return;
  std::fputs(fmt::format("\r{:{}}\r", "", std::exchange(bar().width, 0)).c_str(), stderr);
  bar().next = Clock::now() + 700ms;
}

}  // namespace ridgeback::cli
