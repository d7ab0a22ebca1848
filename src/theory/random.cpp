// Built without fused multiply-adds, which would round differently from one platform to the next.

#include "theory/random.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace ridgeback::stats {
namespace {

using State = std::array<std::uint64_t, 4>;

std::uint64_t split_mix(std::uint64_t& counter) {
  std::uint64_t z = counter += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
  return z ^ (z >> 31U);
}

inline std::uint64_t next(State& s) {
  const std::uint64_t bits = std::rotl(s[0] + s[3], 23) + s[0];
  const std::uint64_t shifted = s[1] << 17U;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = std::rotl(s[3], 45);
  return bits;
}

/// [0, 1) and [−1, 1), from the top 53 bits.
double unit(std::uint64_t bits) { return static_cast<std::int64_t>(bits >> 11U) * 0x1p-53; }
double signed_unit(std::uint64_t bits) { return (static_cast<std::int64_t>(bits) >> 11) * 0x1p-52; }

/// log x = e·log 2 + 2 atanh((m−1)/(m+1)) for a normal x = m·2ᵉ > 0, with m from √½ to √2.
/// The C library's logarithm differs in its last bit between platforms.
double portable_log(double x) {
  constexpr auto root_half = std::bit_cast<std::int64_t>(std::numbers::sqrt2 / 2);
  const auto bits = std::bit_cast<std::int64_t>(x);
  const std::int64_t e = (bits - root_half) >> 52;
  const auto m = std::bit_cast<double>(bits - (e << 52));
  const double s = (m - 1) / (m + 1);
  double series = 0;
#pragma GCC unroll 11
  for (int odd = 21; odd > 0; odd -= 2) series = series * (s * s) + 1.0 / odd;
  return e * std::numbers::ln2 + 2 * s * series;
}

double exponential(std::uint64_t bits) { return -portable_log(1 - unit(bits)); }

/// Marsaglia and Tsang's ziggurat: 256 layers of equal area that cover exp(−x²/2). Layer i reaches
/// out to edge[i] and lies between height[i] and height[i + 1]; layer 0 holds the tail too.
struct Ziggurat {
  static constexpr double tail = 3.6541528853610088;
  static constexpr double tail_height = 0.0012602859304985976;
  static constexpr double area = 0.0049286732339746553;
  std::array<double, 257> edge{area / tail_height, tail};
  std::array<double, 257> height{0, tail_height};

  Ziggurat() {
    for (std::size_t i = 2; i < 256; ++i) {
      height[i] = height[i - 1] + area / edge[i - 1];
      edge[i] = std::sqrt(-2 * portable_log(height[i]));
    }
    height[256] = 1;
  }

  double draw(State& state) const {
    while (true) {
      const std::uint64_t bits = next(state);
      const std::size_t layer = bits & 255U;
      const double x = signed_unit(bits) * edge[layer];
      if (std::abs(x) < edge[layer + 1]) [[likely]] {
        return x;
      }
      while (layer == 0) {
        const double beyond = exponential(next(state)) / tail;
        if (2 * exponential(next(state)) > beyond * beyond) return std::copysign(tail + beyond, x);
      }
      const double y = height[layer] + unit(next(state)) * (height[layer + 1] - height[layer]);
      if (portable_log(y) < -x * x / 2) return x;
    }
  }
};

/// Works on a copy of the state, which the compiler can then keep in registers.
template <class Draw>
[[gnu::flatten]] void fill_with(State& kept, std::span<double> values, const Draw& draw) {
  State state = kept;
  for (double& value : values) value = draw(state);
  kept = state;
}

}  // namespace

Random::Random(std::uint64_t seed, Purpose purpose, std::uint64_t index) {
  std::uint64_t counter = seed;
  for (const std::uint64_t part : {static_cast<std::uint64_t>(purpose), index}) {
    const std::uint64_t mixed = split_mix(counter);
    counter = mixed ^ part;
  }
  for (std::uint64_t& word : state_) word = split_mix(counter);
}

void Random::fill_uniform(std::span<double> values) {
  fill_with(state_, values, [](State& state) { return unit(next(state)); });
}

void Random::fill(std::span<double> values, Noise noise, double deviation) {
  static const Ziggurat ziggurat;
  switch (noise) {
    case Noise::gaussian:
      return fill_with(state_, values, [=](State& s) { return deviation * ziggurat.draw(s); });
    case Noise::uniform:
      return fill_with(state_, values, [reach = deviation * std::numbers::sqrt3](State& s) {
        return reach * signed_unit(next(s));
      });
    case Noise::laplace:
      return fill_with(state_, values, [scale = deviation / std::numbers::sqrt2](State& s) {
        const std::uint64_t bits = next(s);
        return (1 - 2 * static_cast<int>(bits & 1U)) * scale * exponential(bits);
      });
  }
}

}  // namespace ridgeback::stats
