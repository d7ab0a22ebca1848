#include "archive_mutator.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>

#include "harness.hpp"
#include "store/safetensors.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace ridgeback::fuzz {
namespace {

using Json = nlohmann::json;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : bits_(seed) {}

  std::size_t below(std::size_t count) { return bits_() % count; }

  void change(store::Archive& archive) {
    if (below(5) < 2 && !archive.tensors.empty()) {
      const auto entry = any_of(archive.tensors);
      if (below(16) > 0) return change(entry->second);
      if (below(2) == 0) archive.tensors[changed(entry->first)] = entry->second;
      archive.tensors.erase(entry);
      return;
    }
    // The longer of two, since the long entries have the most to change.
    const auto entry = std::max(any_of(archive.metadata), any_of(archive.metadata),
                                [](auto a, auto b) { return a->second.size() < b->second.size(); });
    Json tree = Json::parse(entry->second, nullptr, false);
    if (below(32) == 0) {
      archive.metadata.erase(entry);
    } else if (tree.is_discarded() || below(32) == 0) {
      entry->second = changed(entry->second);
    } else {
      change(any_node(tree), Json(any_node(tree)));
      entry->second = tree.dump();
    }
  }

 private:
  template <class Container>
  typename Container::iterator any_of(Container& all) {
    return std::next(all.begin(), static_cast<std::ptrdiff_t>(below(all.size())));
  }

  std::string changed(std::string text) {
    static constexpr std::array words{
        "number",     "date",    "category", "symmetric", "reference", "every_level", "powers",
        "orthogonal", "waves",   "hats",     "levels",    "log",       "is_missing",  "sqrt",
        "summed",     "empty",   "counted",  "abandoned", "drop",      "integer",     "boolean",
        "true",       "splines", "fourier",  "rbf",       "linear",    "polynomial",  ""};
    if (below(2) == 0) return words.at(below(words.size()));
    const std::size_t size = text.size();
    text.resize(size + 8);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  double changed(double value) {
    using Limits = std::numeric_limits<double>;
    const std::array choices{0.0,
                             -value,
                             value + 1,
                             value - 1,
                             2 * value,
                             value / 2,
                             1e-300,
                             std::nextafter(value, 0),
                             1e300,
                             std::ldexp(1, static_cast<int>(below(66))),
                             Limits::max(),
                             std::ldexp(value, static_cast<int>(below(2000)) - 1000),
                             -Limits::max(),
                             Limits::denorm_min(),
                             Limits::infinity(),
                             Limits::quiet_NaN(),
                             double(below(8)),
                             double(below(200))};
    return choices.at(below(choices.size()));
  }

  Json& any_node(Json& tree) {
    return tree.is_structured() && !tree.empty() && below(6) > 0 ? any_node(*any_of(tree)) : tree;
  }

  void change(Json& node, const Json& other) {
    if (below(8) == 0 || node.is_null()) {
      node = other;
    } else if (node.is_number()) {
      const double value = changed(node.get<double>());
      const bool is_whole = value >= 0 && value < 0x1p64 && value == std::floor(value);
      node = is_whole ? Json(static_cast<std::uint64_t>(value)) : Json(value);
    } else if (node.is_string()) {
      node = changed(node.get<std::string>());
    } else if (node.is_boolean()) {
      node = !node.get<bool>();
    } else if (node.is_array() && below(2) == 0) {
      node.push_back(node.empty() ? other : Json(*any_of(node)));
    } else if (node.empty() || below(3) == 0) {
      node.clear();
    } else {
      node.erase(any_of(node));
    }
  }

  void change(store::Tensor& tensor) {
    const auto values = std::make_shared<std::vector<double>>((tensor.bytes().size() + 7) / 8);
    tensor.bytes().copy(reinterpret_cast<char*>(values->data()), tensor.bytes().size());
    if (below(4) > 0 && !values->empty()) {
      double& value = *any_of(*values);
      value = changed(value);
      if (below(8) == 0) std::ranges::fill(*values, double(value));
    } else if (below(8) == 0 || tensor.shape.empty()) {
      tensor.scalar = below(2) == 0 ? Scalar::float32 : Scalar::float64;
      tensor.shape.resize(below(4), 1);
    } else {
      Index& extent = *any_of(tensor.shape);
      const bool is_empty = std::ranges::count(tensor.shape, 0) > (extent == 0 ? 1 : 0);
      const std::array<Index, 4> extents{0, 1, std::abs(extent - 1), extent + 1};
      extent = is_empty ? Index{1} << below(60) : extents.at(below(4));
    }
    if (tensor.bytes().size() > 1 << 16) tensor.shape = {1};
    values->resize((tensor.bytes().size() + 7) / 8, 1);
    tensor.data = values->data();
    tensor.owner = values;
  }

  std::minstd_rand bits_;
};

}  // namespace

std::size_t mutate_archive(const char* format, std::span<std::uint8_t> room, std::size_t size,
                           unsigned seed) {
  Mutator mutator(seed);
  try {
    if (mutator.below(16) == 0) return LLVMFuzzerMutate(room.data(), size, room.size());
    const std::string file = write("mutant", {reinterpret_cast<const char*>(room.data()), size});
    store::Archive archive = store::read_archive(file, {format, 2});
    mutator.change(archive);
    store::write_archive(file, {format, 1}, archive);
    return read(file).copy(reinterpret_cast<char*>(room.data()), room.size());
  } catch (const std::exception&) {
    return LLVMFuzzerMutate(room.data(), size, room.size());
  }
}

}  // namespace ridgeback::fuzz
