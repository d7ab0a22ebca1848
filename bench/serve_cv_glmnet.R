# glmnet's ridge path on five blocked folds, at its default threshold. serve.R runs it.
suppressMessages(library(glmnet))
# glmnet scales y to unit deviation, which divides ridge's penalty by that deviation.
lambdas <- alphas * sqrt(mean((y - mean(y))^2)) / nrow(X)
folds <- sort(rep_len(1:5, nrow(X)))
serve(
  function() cv.glmnet(X, y, alpha = 0, lambda = lambdas, foldid = folds, standardize = FALSE),
  # Two columns: the coefficients, then the chosen alpha and its error.
  function(cv) {
    best <- which.min(cv$cvm)
    cbind(cv$glmnet.fit$beta[, best], c(alphas[best], cv$cvm[best], rep(0, ncol(X) - 2)))
  }
)
