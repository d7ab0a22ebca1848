#pragma once

// The limits that BLAS libraries keep on their threads. Some keep one for the whole process. MKL,
// BLIS 2 and OpenBLAS built on OpenMP keep one for each thread that calls them: there the caller's
// does not reach our workers, so each thread sets and restores its own.

#include <functional>
#include <vector>

namespace ridgeback::linalg {

/// What openblas_get_parallel() returns for a build on OpenMP.
constexpr int openblas_on_openmp = 2;

struct ThreadLimit {
  std::function<int()> get;
  /// Sets the limit, and returns the argument that will restore it.
  std::function<int(int)> exchange;
};

/// Those of all the BLAS libraries in use.
struct ThreadLimits {
  std::vector<ThreadLimit> shared;  ///< By the whole process.
  std::vector<ThreadLimit> own;     ///< Of the calling thread.

  /// Adds those of a loaded library, or of OpenMP as that library sees it. `handle` is dlsym's.
  void add_library(void* handle);
  void add_openmp(void* handle);
  /// Adds a shared one from its two functions.
  void add_shared(int (*get)(), void (*set)(int));
};

/// The lower of two limits, and the least of several. 0 stands for none.
int tighter(int a, int b);
int least_of(const std::vector<ThreadLimit>& limits);

/// Holds some limits at a count while it lives.
class HeldLimits {
 public:
  HeldLimits(const std::vector<ThreadLimit>& limits, int count);
  ~HeldLimits();
  HeldLimits(const HeldLimits&) = delete;
  HeldLimits& operator=(const HeldLimits&) = delete;

 private:
  const std::vector<ThreadLimit>& limits_;
  std::vector<int> restoring_;
};

/// Holds the calling thread's own limits, and remembers what the user had set them to.
class OwnThreads {
 public:
  /// `users` is what users_limit() gave on the thread that began the work.
  OwnThreads(int count, int users);
  ~OwnThreads();
  OwnThreads(const OwnThreads&) = delete;
  OwnThreads& operator=(const OwnThreads&) = delete;

  /// The least of these limits as the user left them, or 0 if there are none.
  static int users_limit();
  /// Whether there are such limits, and nothing holds the calling thread's.
  static bool is_loose();
  /// The count, or 1 in a forked child. Such libraries mostly run on OpenMP, which there hangs or
  /// crashes if the parent has used it.
  static int usable(int count);

 private:
  HeldLimits held_;
  int outer_users_;
};

}  // namespace ridgeback::linalg
