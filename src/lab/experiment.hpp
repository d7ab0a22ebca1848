#pragma once

#include "lab/simulate.hpp"
#include "ridgeback/lab.hpp"

namespace ridgeback::lab {

/// An entry of the lab. To add one, define it in a file of its own and list it in lab.cpp.
struct Experiment {
  const char* name;
  const char* title;
  const char* summary;
  struct Defaults {
    Index n;
    Index d;
    double sigma;
    Index repeats;
  } defaults;
  /// The settings that have a meaning in it, beyond the sizes, the noise and the design.
  struct Takes {
    bool theta = true;
    bool penalties = true;
    bool repeats = true;
    bool reuse_noise = false;
  } takes;
  /// Fills in the values and the section. The result arrives with its settings, and with a
  /// design uniform on [0, 1] and a standard normal θ* unless the user gave their own.
  void (*perform)(const Settings& settings, Result& result);
};

extern const Experiment bias_variance;
extern const Experiment shrinkage;
extern const Experiment training_error;
extern const Experiment bound;
extern const Experiment lower_bound;
extern const Experiment random_design;
extern const Experiment solvers;
extern const Experiment regularizers;
extern const Experiment learning_curve;
extern const Experiment early_stopping;

/// The result before the experiment is performed. Checks the settings.
Result set_up(const Experiment& experiment, const Settings& settings);

/// Φθ* plus the noise of the given repeat.
Eigen::VectorXd draw_y(const Eigen::MatrixXd& x, const Eigen::VectorXd& theta, const Result& result,
                       Index repeat = 0);

Simulation simulation_of(const Settings& settings, const Result& result);

/// The user's penalties, rising; an end that they left out is `low` or `high`.
Eigen::VectorXd penalties(const Settings& settings, double low, double high, Index points);

/// Refuses an experiment that would take more than minutes: `fits` factorisations of a design like
/// the result's, each followed by `repeats` fits at `points` penalties.
void check_work(const Result& result, Index fits, Index repeats, Index points = 1);

/// Up to `count` different whole numbers from 1 to `last`, evenly spaced.
std::vector<Index> sizes_up_to(Index last, Index count);

}  // namespace ridgeback::lab
