# glmnet's lasso path at its default threshold. lasso_peers.py describes the exchange.
suppressMessages(library(glmnet))
sizes <- as.integer(commandArgs(trailingOnly = TRUE))
X <- matrix(readBin("X.bin", "double", sizes[1] * sizes[2]), sizes[1])
y <- readBin("y.bin", "double", sizes[1])
alphas <- readBin("alphas.bin", "double", sizes[3])
requests <- file("stdin", "r")
repeat {
  cat("done\n")
  flush(stdout())
  request <- readLines(requests, 1)
  if (length(request) == 0) break
  if (request == "save") {
    writeBin(as.vector(as.matrix(fit$beta)), "path.bin")
  } else {
    fit <- glmnet(X, y, lambda = alphas, standardize = FALSE)
  }
}
