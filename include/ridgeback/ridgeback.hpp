#pragma once

#include "ridgeback/error.hpp"
#include "ridgeback/fit.hpp"
#include "ridgeback/lasso.hpp"
#include "ridgeback/model.hpp"
#include "ridgeback/path.hpp"
