# glmnet's lasso at its default threshold, on five blocked folds if there are several penalties.
# The answer is the predictions for the first rows. serve.R runs it.
suppressMessages(library(glmnet))
weights <- readBin("weights.bin", "double", nrow(X))
if (ncol(X) == 1) X <- cbind(X, 0)  # It refuses a single column.
folds <- sort(rep_len(1:5, nrow(X)))
probed <- X[seq_len(min(sizes[4], nrow(X))), , drop = FALSE]
serve(
  if (length(alphas) == 1) {
    function() glmnet(X, y, weights = weights, lambda = alphas, standardize = FALSE)
  } else {
    function() cv.glmnet(X, y, weights = weights, lambda = alphas, foldid = folds, standardize = FALSE)
  },
  function(fit) predict(fit, probed, s = if (length(alphas) == 1) alphas else "lambda.min")
)
