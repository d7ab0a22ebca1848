#include <cstdlib>
#include <string_view>

#include "linalg/kernels/kernels.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg {

#define RIDGEBACK_DECLARE_SET(set)     \
  namespace set {                      \
  void add_products(Kernels& table);   \
  void add_transforms(Kernels& table); \
  void add_reductions(Kernels& table); \
  void add_extended(Kernels& table);   \
  void add_pairwise(Kernels& table);   \
  void add_sparse(Kernels& table);     \
  static Kernels table() {             \
    Kernels all{};                     \
    add_products(all);                 \
    add_transforms(all);               \
    add_reductions(all);               \
    add_extended(all);                 \
    add_pairwise(all);                 \
    add_sparse(all);                   \
    return all;                        \
  }                                    \
  }

RIDGEBACK_DECLARE_SET(baseline)
#ifdef __x86_64__
RIDGEBACK_DECLARE_SET(avx2)
RIDGEBACK_DECLARE_SET(avx512)
#endif

const Kernels& kernels() {
  static const Kernels chosen = [] {
    const char* setting = std::getenv("RIDGEBACK_SIMD");
    const std::string_view cap = setting != nullptr ? setting : "avx512";
    if (cap != "avx512" && cap != "avx2" && cap != "baseline") {
      throw InvalidInput("RIDGEBACK_SIMD is \"", cap, "\"; use baseline, avx2 or avx512");
    }
#ifdef __x86_64__
    if (cap == "avx512" && __builtin_cpu_supports("x86-64-v4")) return avx512::table();
    if (cap != "baseline" && __builtin_cpu_supports("x86-64-v3")) return avx2::table();
#endif
    return baseline::table();
  }();
  return chosen;
}

}  // namespace ridgeback::linalg
