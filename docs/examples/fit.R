# A weighted regression of the result on every feature, with its own standard deviations.
paths <- commandArgs(trailingOnly = TRUE)
train <- read.csv(paths[1])
test <- read.csv(paths[2])
set.seed(as.integer(Sys.getenv("BALLOTBENCH_SEED")))

features <- setdiff(names(test), c("election", "unit"))
fit <- lm(reformulate(features, "share"), train, weights = weight / mean(weight))
forecast <- predict(fit, test, se.fit = TRUE)

share <- pmin(pmax(forecast$fit, 0), 100)
sd <- sqrt(forecast$se.fit^2 + forecast$residual.scale^2)
write.csv(data.frame(unit = test$unit, share, sd), paths[3], row.names = FALSE)
