#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "ridgeback/chart.hpp"

/// Okabe and Ito's hues, which colour-blind readers can tell apart, lightened for dark pages.
namespace ridgeback::report::palette {

inline constexpr Color ink{0x1c2430, 0xe8ecf2};
inline constexpr Color grey{0x8a93a0, 0x8791a0};
inline constexpr Color faint{0xe4e7ec, 0x2b323d};
inline constexpr Color blue{0x0072b2, 0x3d9be0};
inline constexpr Color vermilion{0xd55e00, 0xf0742a};
inline constexpr Color green{0x009e73, 0x1fb98b};
inline constexpr Color orange{0xe69f00, 0xf5c542};
inline constexpr Color purple{0xcc79a7, 0xe39ac4};
inline constexpr Color sky{0x56b4e9, 0xa5dcfa};

inline constexpr std::array distinct{blue, vermilion, green, orange, purple, sky, ink};

/// For ordered series: from blue at 0 through green to yellow at 1, rising in lightness.
Color ramp(double position);

/// "#rrggbb"
std::string hex(std::uint32_t rgb);

}  // namespace ridgeback::report::palette
