# fixest's least squares with HC1 errors, on every core. serve.R runs it.
suppressMessages(library(fixest))
setFixest_nthreads(0)
table <- data.frame(X, y)
formula <- reformulate(setdiff(names(table), "y"), "y")
serve(function() se(feols(formula, table, vcov = "hetero")), function(errors) errors[-1])
