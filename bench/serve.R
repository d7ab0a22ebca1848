# What the R peers share: the data, and the exchange that served_peers.py describes.
arguments <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(arguments[-1])
X <- matrix(readBin("X.bin", "double", sizes[1] * sizes[2]), sizes[1])
y <- readBin("y.bin", "double", sizes[1])
alphas <- readBin("alphas.bin", "double", sizes[3])

serve <- function(fit, answer_of) {
  requests <- file("stdin", "r")
  repeat {
    cat("done\n")
    flush(stdout())
    request <- readLines(requests, 1)
    if (length(request) == 0) break
    if (request == "save") writeBin(as.vector(answer_of(result)), "path.bin") else result <- fit()
  }
}

source(arguments[1])
