#include "table/store/growing_matrix.hpp"

#include <sys/mman.h>

#include <new>

namespace ridgeback::table {
namespace {

constexpr std::size_t huge_page = 2 << 20;

}  // namespace

GrowingMatrix::GrowingMatrix(Index cols)
    : cols_(cols),
      capacity_(huge_page),
      memory_(
          mmap(nullptr, capacity_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (memory_ == MAP_FAILED) throw std::bad_alloc();
}

GrowingMatrix::~GrowingMatrix() { munmap(memory_, capacity_); }

void GrowingMatrix::make_room_for(Index rows) {
  const std::size_t capacity = (bytes_of(rows + rows / 4) / huge_page + 1) * huge_page;
#ifdef __SANITIZE_THREAD__
  // The sanitizer does not follow mremap, and would recall the writes of the place's last owner.
  void* place = mmap(nullptr, capacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void* moved = mremap(memory_, capacity_, capacity, MREMAP_MAYMOVE | MREMAP_FIXED, place);
#else
  void* moved = mremap(memory_, capacity_, capacity, MREMAP_MAYMOVE);
#endif
  if (moved == MAP_FAILED) throw std::bad_alloc();
  memory_ = moved;
  capacity_ = capacity;
  // Faulting in and freeing small pages would take as long as parsing the numbers.
  madvise(memory_, capacity_, MADV_HUGEPAGE);
}

}  // namespace ridgeback::table
