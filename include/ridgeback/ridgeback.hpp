#pragma once

#include "ridgeback/bayesian.hpp"
#include "ridgeback/chart.hpp"
#include "ridgeback/diagnosis.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/fit.hpp"
#include "ridgeback/inference.hpp"
#include "ridgeback/lab.hpp"
#include "ridgeback/lasso.hpp"
#include "ridgeback/model.hpp"
#include "ridgeback/path.hpp"
#include "ridgeback/theory.hpp"
