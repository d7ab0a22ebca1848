# glmnet's lasso path at its default threshold. serve.R runs it.
suppressMessages(library(glmnet))
serve(function() glmnet(X, y, lambda = alphas, standardize = FALSE), function(fit) as.matrix(fit$beta))
