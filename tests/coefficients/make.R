# Writes the tables in this folder from simulated data. Needs broom and nnet: Rscript make.R
library(broom)
set.seed(1)
n <- 500
shared <- rnorm(n)
noisy <- function() shared + rnorm(n)
d <- data.frame(
  smoke = factor(ifelse(noisy() > 0, "yes", "no")),
  essential = noisy() > 0.3,
  age = cut(noisy(), c(-Inf, -0.5, 0.6, Inf), c("young", "30+", "old")),
  Height = 1.7 + noisy() / 10,
  Weight = 70 + 5 * noisy()
)
d$twice <- 2 * d$Height
save <- function(table, name, ...) write.csv(table, paste0(name, ".csv"), ...)

smoke <- glm(smoke ~ essential * Height + age + I(Height^2), binomial, d)
essential <- glm(essential ~ Height * smoke + twice + age, binomial, d)
age <- nnet::multinom(age ~ smoke + essential + Height, d, trace = FALSE)
save(coef(summary(smoke)), "smoke")
save(coef(summary(essential)), "essential")
save(coef(essential), "essential-vector")
save(coef(age), "age")
save(tidy(age), "age-tidy", row.names = FALSE)
save(tidy(essential), "essential-tidy")
save(tidy(essential, exponentiate = TRUE, conf.int = TRUE), "essential-ratios", row.names = FALSE)
save(coef(summary(glm(essential ~ age, binomial, d, contrasts = list(age = "contr.sum")))), "sum")
predicted <- cbind(d, p.smoke = fitted(smoke), p.essential = fitted(essential), p = fitted(age))
save(head(predicted, 8), "predictions", row.names = FALSE)

long <- function(fits) do.call(rbind, Map(cbind, response = names(fits), lapply(fits, tidy)))
save(long(list(
  smoke = glm(smoke ~ essential, binomial, d), essential = glm(essential ~ smoke, binomial, d)
)), "pair", row.names = FALSE)
linear <- list(Height = lm(Height ~ Weight, d), Weight = lm(Weight ~ Height, d))
save(long(linear), "linear", row.names = FALSE)
save(sapply(linear, sigma)^2, "variances")
