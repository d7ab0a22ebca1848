#include "present/npy_output.hpp"

#include <bit>

#include "report/text.hpp"

namespace ridgeback::present {

static_assert(std::endian::native == std::endian::little);

NpyFile::NpyFile(const std::string& file) : output_(file) { output_.write(header()); }

void NpyFile::write(const Eigen::MatrixXd& rows) {
  const Eigen::MatrixXd by_rows = rows.transpose();
  output_.write({reinterpret_cast<const char*>(by_rows.data()), sizeof(double) * by_rows.size()});
  rows_ += rows.rows();
  columns_ = rows.cols();
}

void NpyFile::commit() {
  output_.rewrite_start(header());
  output_.commit();
}

std::string NpyFile::header() const {
  // Version 1.0 and, in two bytes, the length of the rest. The numbers then start at byte 128.
  constexpr char rest = 118;
  std::string fields = report::join("{'descr': '<f8', 'fortran_order': False, 'shape': (", rows_,
                                    ",", columns_ > 1 ? std::to_string(columns_) : "", ")}");
  fields.resize(rest - 1, ' ');
  return "\x93NUMPY" + std::string{1, 0, rest, 0} + fields + '\n';
}

}  // namespace ridgeback::present
