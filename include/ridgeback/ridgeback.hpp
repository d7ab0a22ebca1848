#pragma once

#include "ridgeback/error.hpp"
#include "ridgeback/fit.hpp"
#include "ridgeback/model.hpp"
#include "ridgeback/path.hpp"
