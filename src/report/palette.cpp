#include "report/palette.hpp"

#include <algorithm>
#include <cmath>

namespace ridgeback::report::palette {
namespace {

std::uint32_t blend(std::uint32_t from, std::uint32_t to, double share) {
  std::uint32_t mixed = 0;
  for (const unsigned shift : {0U, 8U, 16U}) {
    const double channel = std::lerp(from >> shift & 255U, to >> shift & 255U, share);
    mixed |= static_cast<std::uint32_t>(std::lround(channel)) << shift;
  }
  return mixed;
}

}  // namespace

Color ramp(double position) {
  constexpr std::array<Color, 4> stops{
      {{0x3b2a82, 0x7d74e0}, {0x23709a, 0x3f9fd0}, {0x25a57f, 0x45cc9a}, {0xc2bb1c, 0xf0e65a}}};
  const double along = std::clamp(position, 0.0, 1.0) * (stops.size() - 1);
  const auto first = std::min(static_cast<std::size_t>(along), stops.size() - 2);
  return {blend(stops[first].light, stops[first + 1].light, along - first),
          blend(stops[first].dark, stops[first + 1].dark, along - first)};
}

std::string hex(std::uint32_t rgb) {
  std::string text = "#";
  for (int shift = 20; shift >= 0; shift -= 4) text += "0123456789abcdef"[rgb >> shift & 15U];
  return text;
}

}  // namespace ridgeback::report::palette
