#pragma once

// The threads that help a caller.
//
// A caller never waits for a thread to wake: it takes every share that none has begun. So where the
// cores are busy, as they are with BLAS's own spinning pool just after the user's last product, a
// short job takes one thread's time. Each of OpenMP's barriers would take a time slice.

#include <functional>

namespace ridgeback::linalg {

/// Calls run(share), which must not throw, once for each share in [0, shares), on at most `threads`
/// threads. The caller takes share 0, and the rest begin in order.
void run_shares(int shares, int threads, const std::function<void(int)>& run);

/// Whether this thread is one of the pool's.
bool is_pool_thread();

}  // namespace ridgeback::linalg
