#pragma once

#include "ridgeback/chart.hpp"
#include "ridgeback/diagnosis.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/fit.hpp"
#include "ridgeback/lab.hpp"
#include "ridgeback/lasso.hpp"
#include "ridgeback/model.hpp"
#include "ridgeback/path.hpp"
#include "ridgeback/theory.hpp"
