# What the R peers share: the data, and the exchange that served_peers.py describes.
arguments <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(arguments[-1])
X <- readBin("X.bin", "double", file.size("X.bin") / 8)
X <- if (file.exists("starts.bin")) {
  Matrix::sparseMatrix(i = readBin("places.bin", "integer", length(X)), x = X, index1 = FALSE,
                       p = readBin("starts.bin", "integer", sizes[2] + 1), dims = sizes[1:2])
} else {
  matrix(X, sizes[1])
}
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
