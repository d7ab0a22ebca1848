#pragma once

#include "job/table_job.hpp"

namespace ridgeback::io {

/// Reads a source for a fit. Svmlight needs no target, and if it is wide and sparse its features
/// become `data.x` at once, as a sparse matrix. That cannot be if the fit `needs_columns`.
[[nodiscard]] job::TableJob read_job(std::unique_ptr<table::Source> source, TableOptions columns,
                                     table::Needs needs, const Options& options, bool needs_columns,
                                     std::vector<std::string>& notes);

}  // namespace ridgeback::io
