// The C++ library on a drawn workload. served_peers.py describes the exchange, and
// drawn_contenders.py writes the arrays.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <ridgeback/ridgeback.hpp>

using namespace ridgeback;

namespace {

struct Workload {
  std::string estimator;
  bool by_rows = false;
  bool is_sparse = false;
  Index rows = 0;
  Index columns = 0;
  Index targets = 0;  // Or classes.
  Index probed_rows = 0;
};

template <class T>
std::vector<T> read(const std::string& name) {
  const auto bytes = std::filesystem::file_size(name + ".bin");
  std::vector<T> values(bytes / sizeof(T));
  std::ifstream(name + ".bin", std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes));
  return values;
}

Model fit_model(const Workload& work, const Data& data, const std::vector<double>& alphas) {
  const std::string& name = work.estimator;
  if (name == "sgd") return fit_sgd(data).model;
  if (name == "bayesian") return fit_bayesian(Path(data)).fit.model;
  const Folds folds = name.ends_with("folds") ? Folds::blocked(work.rows, 5) : Folds{};
  if (name.starts_with("lasso") || name.starts_with("elastic-net")) {
    const LassoOptions options{.l1_ratios = {name.starts_with("lasso") ? 1 : 0.5},
                               .penalties = Penalties::alpha(alphas)};
    return alphas.size() > 1 ? tune_lasso(data, folds, options).fit.model
                             : fit_lasso(data, options).model;
  }
  Options options{.tuning = {.per_target = name == "per-target", .folds = folds}};
  (alphas.size() > 1 ? options.tuning.grid : options.penalty) =
      Penalties::alpha(name == "least-squares" ? std::vector{0.0} : alphas);
  if (name.starts_with("kernel")) {
    options.objective.fit_intercept = false;
    return fit_kernel(data, {}, options).model;
  }
  if (!name.starts_with("classifier")) return fit(data, options).model;
  Classes classes;
  for (Index k = 0; k < work.targets; ++k) classes.names.push_back(std::to_string(k));
  const CodedClasses coded = code_classes(data.y, classes, data.weights);
  return fit({.x = data.x, .y = coded.targets, .weights = coded.weights}, options).model;
}

template <Real T>
void serve(const Workload& work) {
  const auto view = [&](const std::vector<T>& values, Index rows) {
    const Index cols = std::ssize(values) / rows;
    return MatrixView(values.data(), rows, cols, work.by_rows ? cols : 1, work.by_rows ? 1 : rows);
  };
  const auto x = read<T>("X");
  const auto y = read<T>("y");
  const auto weights = read<T>("weights");
  const auto alphas = read<double>("alphas");
  Data data{.y = view(y, work.rows)};
  if (!weights.empty()) data.weights = view(weights, work.rows);
  const auto starts = work.is_sparse ? read<int>("starts") : std::vector<int>{};
  const auto places = work.is_sparse ? read<int>("places") : std::vector<int>{};
  data.x = work.is_sparse
               ? Design(SparseView{work.by_rows ? SparseView::Format::csr : SparseView::Format::csc,
                                   work.rows,
                                   work.columns,
                                   {starts.data(), std::ssize(starts)},
                                   {places.data(), std::ssize(places)},
                                   view(x, std::ssize(x))})
               : Design(view(x, work.rows));
  Model model;
  for (std::string request; std::cout << "done\n" << std::flush, std::cin >> request;) {
    if (request != "save") {
      model = fit_model(work, data, alphas);
      continue;
    }
    const Eigen::MatrixXd probed =
        model.predict(data.x).middle_rows(0, work.probed_rows).transposed().to_eigen();
    std::ofstream("path.bin", std::ios::binary)
        .write(reinterpret_cast<const char*>(probed.data()), probed.size() * 8);
  }
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> given(words + 1, words + count);
  const Workload work{.estimator = given.at(0),
                      .by_rows = given.at(2) == "C",
                      .is_sparse = given.at(3) == "sparse",
                      .rows = std::stol(given.at(4)),
                      .columns = std::stol(given.at(5)),
                      .targets = std::stol(given.at(6)),
                      .probed_rows = std::stol(given.at(7))};
  given.at(1) == "float32" ? serve<float>(work) : serve<double>(work);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
