#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <fstream>

#include "data/memory.hpp"
#include "linalg/control_groups.hpp"
#include "ridgeback/fit.hpp"
#include "store/atomic_file.hpp"
#include "threaded.hpp"

namespace {

using namespace ridgeback;
namespace fs = std::filesystem;

struct Folder {
  Folder() { fs::create_directory(path); }
  ~Folder() { fs::remove_all(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] Index files() const { return std::distance(fs::directory_iterator(path), {}); }

  void write(const fs::path& name, const char* content) const {
    fs::create_directories((path / name).parent_path());
    std::ofstream(path / name) << content;
  }

  fs::path path = fs::temp_directory_path() / std::to_string(std::random_device()());
};

/// From now on, this thread finds every file system to be like NFS.
bool refuse_nameless_files() {
  constexpr unsigned flags = offsetof(seccomp_data, args[2]);
  std::array<sock_filter, 6> steps{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, flags),
       BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

TEST_CASE("threads that save over one file always load a whole model") {
  const Folder folder;
  const Eigen::MatrixXd x = test::normal(30, 500, 1), y = test::normal(30, 4, 2);
  const Model model = fit({x, y}).model;
  const Eigen::MatrixXd loaded = test::on_threads([&](const Execution&) {
    Model last = model;
    for (int round = 0; round < 10; ++round) {
      last.save(folder.path / "model");
      last = Model::load(folder.path / "model");
    }
    return last.coefficients.to_eigen();
  });
  CHECK(loaded == model.coefficients.to_eigen());
  CHECK(folder.files() == 1);
}

TEST_CASE("where a file needs a name, an unfinished one is removed") {
  const Folder folder;
  const fs::path file = folder.path / "file";
  std::async(std::launch::async, [&] {
    if (!refuse_nameless_files()) {
      MESSAGE("skipped: system calls cannot be filtered here");
      return;
    }
    store::write_whole(file, "old");
    for (const bool by_signal : {false, true}) {
      store::AtomicFile output(file);
      output.write("newer");
      CHECK(folder.files() == 2);
      if (!by_signal) continue;
      store::discard_unfinished_file();
      CHECK(folder.files() == 1);
    }
    CHECK(fs::file_size(file) == 3);
  }).get();
}

TEST_CASE("the memory limit is the least among the control groups above the process") {
  const Folder root;
  CHECK(std::isinf(data::container_limit(root.path)));
  root.write("proc/self/cgroup", "0::/jobs/7/step\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "9000\n");
  root.write("sys/fs/cgroup/jobs/7/memory.max", "5000\n");
  root.write("sys/fs/cgroup/jobs/7/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/8/memory.max", "1000\n");
  CHECK(data::container_limit(root.path) == 5000);
  // In version 1, a container sees its own group at the top.
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/jobs/8\n4:memory:/docker/abc\n0::/\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  CHECK(data::container_limit(root.path) == 3000);
}

TEST_CASE("the processor's quota is the least among the control groups, in whole cores") {
  const Folder root;
  CHECK(linalg::processor_quota(root.path) == 0);
  root.write("proc/self/cgroup", "0::/pods/7\n");
  root.write("sys/fs/cgroup/pods/7/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/pods/8/cpu.max", "100000 100000\n");
  CHECK(linalg::processor_quota(root.path) == 0);
  root.write("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
  CHECK(linalg::processor_quota(root.path) == 8);
  root.write("sys/fs/cgroup/pods/7/cpu.max", "125000 50000\n");
  CHECK(linalg::processor_quota(root.path) == 3);
  CHECK(linalg::processor_quota(root.path, "16") == 16);
  CHECK(linalg::processor_quota(root.path, "") == 3);
  // In version 1, controllers share a line, and some names begin with another's.
  root.write("proc/self/cgroup", "6:cpuset:/other\n5:cpuacct,cpu:/docker/abc\n0::/\n");
  root.write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "300000\n");
  root.write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  CHECK(linalg::processor_quota(root.path) == 0);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "20000\n");
  CHECK(linalg::processor_quota(root.path) == 1);
}
