#include "linalg/thread_limits.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "linalg/lapack.hpp"

namespace ridgeback::linalg {
namespace {

/// The user's own limit while an OwnThreads hides it, and otherwise 0.
thread_local int hidden_limit = 0;

bool is_forked = false;
[[maybe_unused]] const int watching = pthread_atfork(nullptr, nullptr, [] { is_forked = true; });

const std::vector<ThreadLimit>& own_limits() { return library().limits.own; }

template <class Function>
Function* find(void* handle, const std::string& name) {
  return reinterpret_cast<Function*>(dlsym(handle, name.c_str()));
}

/// BLIS and FlexiBLAS answer −1 for their default of one thread.
template <class Count>
ThreadLimit limit_of(Count (*get)(), void (*set)(Count)) {
  const auto read = [get] { return std::max(1, static_cast<int>(get())); };
  return {read, [read, set](int count) {
            const int before = read();
            if (count != before) set(count);
            return before;
          }};
}

/// If the library has the function `name`, with "get" and "set" in place of its star.
template <class Count = int>
bool add_if_found(std::vector<ThreadLimit>& limits, void* handle, const std::string& name) {
  const auto with = [&](const char* verb) {
    return std::string(name).replace(name.find('*'), 1, verb);
  };
  auto* const get = find<Count()>(handle, with("get"));
  auto* const set = find<void(Count)>(handle, with("set"));
  if (get == nullptr || set == nullptr) return false;
  limits.push_back(limit_of(get, set));
  return true;
}

}  // namespace

void ThreadLimits::add_library(void* handle) {
  // FlexiBLAS comes first, as it also answers to the others' names.
  if (add_if_found(shared, handle, "flexiblas_*_num_threads")) return;
  auto* const is_local = find<std::intptr_t()>(handle, "bli_info_get_enable_tls");
  if (add_if_found<std::intptr_t>(is_local != nullptr && is_local() != 0 ? own : shared, handle,
                                  "bli_thread_*_num_threads"))
    return;
  // This one returns 0 if the thread had no limit of its own, and 0 makes it follow the process's.
  if (auto* const exchange = find<int(int)>(handle, "MKL_Set_Num_Threads_Local")) {
    own.push_back({find<int()>(handle, "MKL_Get_Max_Threads"), exchange});
    return;
  }
  // Wheels rename OpenBLAS's functions, and so do builds with 64-bit integers.
  for (const char* prefix : {"openblas_", "scipy_openblas_"}) {
    for (const char* suffix : {"", "64_", "_64"}) {
      const auto named = [&](const char* name) { return std::string(prefix) + name + suffix; };
      auto* const threading = find<int()>(handle, named("get_parallel"));
      if (threading == nullptr) continue;
      if (threading() == openblas_on_openmp) return add_openmp(handle);
      add_if_found(shared, handle, named("*_num_threads"));
      return;
    }
  }
}

void ThreadLimits::add_openmp(void* handle) {
  auto* const get = find<int()>(handle, "omp_get_max_threads");
  auto* const set = find<void(int)>(handle, "omp_set_num_threads");
  if (get != nullptr && set != nullptr) own.push_back(limit_of(get, set));
}

void ThreadLimits::add_shared(int (*get)(), void (*set)(int)) {
  shared.push_back(limit_of(get, set));
}

int tighter(int a, int b) { return a > 0 && b > 0 ? std::min(a, b) : std::max(a, b); }

int least_of(const std::vector<ThreadLimit>& limits) {
  int least = 0;
  for (const ThreadLimit& limit : limits) least = tighter(least, limit.get());
  return least;
}

HeldLimits::HeldLimits(const std::vector<ThreadLimit>& limits, int count) : limits_(limits) {
  restoring_.reserve(limits.size());
  for (const ThreadLimit& limit : limits) restoring_.push_back(limit.exchange(count));
}

HeldLimits::~HeldLimits() {
  // Backwards, since two libraries may share one limit.
  for (std::size_t k = restoring_.size(); k-- > 0;) limits_[k].exchange(restoring_[k]);
}

OwnThreads::OwnThreads(int count, int users)
    : held_(own_limits(), count), outer_users_(std::exchange(hidden_limit, users)) {}

OwnThreads::~OwnThreads() { hidden_limit = outer_users_; }

int OwnThreads::users_limit() { return hidden_limit > 0 ? hidden_limit : least_of(own_limits()); }

bool OwnThreads::is_loose() { return !own_limits().empty() && hidden_limit == 0; }

int OwnThreads::usable(int count) { return is_forked && !own_limits().empty() ? 1 : count; }

}  // namespace ridgeback::linalg
