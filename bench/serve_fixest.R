# fixest's least squares with HC1 errors, on every core. lasso_peers.py describes the exchange.
suppressMessages(library(fixest))
sizes <- as.integer(commandArgs(trailingOnly = TRUE))
table <- as.data.frame(matrix(readBin("X.bin", "double", sizes[1] * sizes[2]), sizes[1]))
formula <- reformulate(names(table), "y")
table$y <- readBin("y.bin", "double", sizes[1])
setFixest_nthreads(0)
requests <- file("stdin", "r")
repeat {
  cat("done\n")
  flush(stdout())
  request <- readLines(requests, 1)
  if (length(request) == 0) break
  if (request == "save") {
    writeBin(as.vector(errors[-1]), "path.bin")
  } else {
    errors <- se(feols(formula, table, vcov = "hetero"))
  }
}
