// ridgeback/theory.hpp in Python, under the same names.

#include "ridgeback/theory.hpp"

#include "bindings.hpp"

namespace ridgeback::python {

void bind_theory(nb::module_& module) {
  using namespace theory;
  nb::class_<Problem>(module, "Problem", "All that the risk depends on.")
      .def_ro("n", &Problem::n)
      .def_ro("sigma", &Problem::sigma)
      .def_ro("eigenvalues", &Problem::eigenvalues)
      .def_ro("components", &Problem::components)
      .def_ro("theta_norm", &Problem::theta_norm)
      .def_ro("directions", &Problem::directions)
      .def_prop_ro("rank", &Problem::rank);
  nb::class_<Limit>(module, "Limit")
      .def_ro("kappa", &Limit::kappa)
      .def_ro("bias", &Limit::bias)
      .def_ro("variance", &Limit::variance)
      .def_ro("excess_risk", &Limit::excess_risk);
  module.def("from_design",
             [](const MatrixView& design, const Eigen::VectorXd& theta, double sigma) {
               return without_gil([&] { return from_design(design, theta, sigma, execution()); });
             });
  module.def("from_covariance", [](const MatrixView& matrix, const Eigen::VectorXd& theta, Index n,
                                   double sigma) {
    return without_gil([&] { return from_covariance(matrix, theta, n, sigma, execution()); });
  });
  module.def("from_spectrum", released(from_spectrum))
      .def("bias", released(bias))
      .def("variance", released(variance))
      .def("excess_risk", released(excess_risk))
      .def("df1", released(df1))
      .def("df2", released(df2))
      .def("shrinkage", released(shrinkage))
      .def("training_error", released(training_error))
      .def("optimism", released(optimism))
      .def("bound", released(bound))
      .def("bayes_risk", released(bayes_risk))
      .def("lambda_star", released(lambda_star))
      .def("lambda_best", released(lambda_best))
      .def("covariance", released(covariance))
      .def("fixed_design_excess", released(fixed_design_excess))
      .def("random_design_excess", released(random_design_excess))
      .def("least_squares_risk", released(least_squares_risk))
      .def("gaussian_least_squares_risk", released(gaussian_least_squares_risk))
      .def("ridge_limit", released(ridge_limit));
}

}  // namespace ridgeback::python
