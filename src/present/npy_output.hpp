#pragma once

#include "ridgeback/array.hpp"
#include "store/atomic_file.hpp"

namespace ridgeback::present {

/// Doubles in NumPy's npy format, written whole or not at all: a vector if there is one column, and
/// else a matrix by rows.
class NpyFile {
 public:
  explicit NpyFile(const std::string& file);
  /// Adds rows, which have as many columns as the earlier ones.
  void write(const Eigen::MatrixXd& rows);
  void commit();

 private:
  /// Of one length for every shape, so that it can be put right at the end.
  [[nodiscard]] std::string header() const;

  store::AtomicFile output_;
  Index rows_ = 0, columns_ = 1;
};

}  // namespace ridgeback::present
