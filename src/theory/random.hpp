#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ridgeback/lab.hpp"

namespace ridgeback::stats {

using lab::Noise;

/// What a stream is drawn for. The numbers are part of the seed, so they must not change.
enum class Purpose : std::uint64_t {
  design = 1,
  theta = 2,
  noise = 3,
  fresh_noise = 4,
  prior = 5,
  rows = 6,
  sample = 7,
  probes = 8,
  landmarks = 9,
  frequencies = 10
};

/// One of many independent streams of a seed: Blackman and Vigna's xoshiro256++, started by
/// SplitMix64. Only arithmetic that IEEE 754 fixes is used, so every platform draws the same bits,
/// however the draws are split among calls.
class Random {
 public:
  Random(std::uint64_t seed, Purpose purpose, std::uint64_t index);

  /// Uniform on [0, 1).
  void fill_uniform(std::span<double> values);
  /// Centred, with the given standard deviation.
  void fill(std::span<double> values, Noise noise, double deviation);

 private:
  std::array<std::uint64_t, 4> state_{};
};

template <class Dense>
std::span<double> span_of(Dense&& contiguous) {
  return {contiguous.data(), static_cast<std::size_t>(contiguous.size())};
}

}  // namespace ridgeback::stats
