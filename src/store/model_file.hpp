#pragma once

// For what is stored in a model's file beside the model.

#include "ridgeback/model.hpp"
#include "ridgeback/uncertainty.hpp"
#include "store/safetensors.hpp"

namespace ridgeback::store {

/// Saves the model together with the metadata and tensors of `extras`.
void write_model(const Model& model, Archive extras, const std::filesystem::path& file);

/// These five throw Damaged, which `refuse` turns into the user's message.
[[nodiscard]] Archive read_model_archive(const std::filesystem::path& file);
[[nodiscard]] Model model_in(const Archive& archive);
[[nodiscard]] std::vector<Uncertainty> uncertainties_in(const Archive& archive);
[[nodiscard]] Eigen::MatrixXd matrix_at(const Archive& archive, const std::string& name);
/// Those whose names start with the prefix, by the rest of their names.
[[nodiscard]] std::map<std::string, Eigen::MatrixXd> matrices_under(const Archive& archive,
                                                                    const std::string& prefix);

[[noreturn]] void refuse(const std::filesystem::path& file, const Damaged& fault);

/// Borrows a matrix, which the file holds transposed.
inline Tensor tensor_of(const Eigen::MatrixXd& matrix) {
  return {Scalar::float64, {matrix.cols(), matrix.rows()}, matrix.data()};
}

}  // namespace ridgeback::store
