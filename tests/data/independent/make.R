# Draws the tables of this folder, and fits them with MASS, pscl and mirt. Run it here, with Rscript.
suppressMessages({ library(MASS); library(pscl); library(mirt) })
set.seed(1)
values <- list()
keep <- function(name, numbers) values[[name]] <<- unname(numbers)

# Two groups, which `marker` tells apart beyond doubt.
group <- rep(0:1, c(700, 500))
n <- length(group)
groups <- data.frame(
  marker = round(100 * group + rnorm(n), 2),
  visits = rnbinom(n, size = 1.7, mu = c(4, 90)[group + 1]),
  claims = rnbinom(n, size = 3, mu = c(6, 11)[group + 1]) * rbinom(n, 1, c(0.7, 0.45)[group + 1]),
  rating = findInterval(rlogis(n, 1.3 * group), c(-1.5, -0.4, 0.3, 2)) + 1,
  spent = round(rlnorm(n, 3 + group, 0.9 - 0.4 * group), 2) * rbinom(n, 1, c(0.6, 0.9)[group + 1])
)
write.csv(groups, "groups.csv", row.names = FALSE)

fit <- glm.nb(visits ~ 0 + factor(group), groups)
keep("negative_binomial", c(exp(coef(fit)), fit$theta, logLik(fit)))
fit <- zeroinfl(claims ~ 0 + factor(group) | 0 + factor(group), groups, dist = "negbin")
keep("zero_inflated", c(plogis(coef(fit, "zero")), fit$theta, logLik(fit), fit$theta * fit$SE.logtheta))
cells <- as.data.frame(table(rating = groups$rating, group))
fit <- glm(Freq ~ rating + group + I(as.integer(rating) * (group == 1)), poisson, cells)
keep("ordinal", c(tail(coef(fit), 1), sum(cells$Freq * log(fitted(fit) / c(700, 500)[cells$group]))))
for (g in 0:1) {
  spent <- groups$spent[group == g]
  keep(paste0("log_normal_", g), c(fitdistr(spent[spent > 0], "lognormal")$estimate, mean(spent == 0)))
}

returns <- round(2 + 3 * rt(1000, 3.5), 3)
write.csv(data.frame(returns), "tails.csv", row.names = FALSE)
fit <- suppressWarnings(fitdistr(returns, "t"))
keep("student_t", c(fit$estimate, fit$loglik))

# One trait behind five binary and three ordinal items, with gaps.
trait <- rnorm(1500)
binary <- sapply(1:5, function(j) rbinom(1500, 1, plogis(c(1.4, 0.8, -1.1, 1.7, 1)[j] * trait + (j - 3) / 2)))
ordinal <- sapply(1:3, function(j) findInterval(rlogis(1500, (0.6 + 0.3 * j) * trait), c(-1.5, -0.3, 0.5, 1.7)) + 1)
items <- setNames(data.frame(binary, ordinal), c(paste0("b", 1:5), paste0("o", 1:3)))
items[matrix(runif(1500 * 8) < 0.05, 1500)] <- NA
write.csv(items, "items.csv", row.names = FALSE, na = "")
# fabmix's priors on the slopes: for five levels, the precision is 8.
priors <- mirt.model(sprintf("F = 1-8\nPRIOR = (1-5, a1, norm, 0, 1), (6-8, a1, norm, 0, %f)", sqrt(1 / 8)))
fit <- mirt(items, priors, c(rep("2PL", 5), rep("gpcm", 3)), verbose = FALSE, TOL = 1e-7)
# A trait's direction is arbitrary.
slopes <- coef(fit, simplify = TRUE)$items[, "a1"]
keep("trait", c(sign(slopes[1]) * slopes, extract.mirt(fit, "logLik")))
keep("trait_scores", sign(slopes[1]) * fscores(fit)[1:20])

lines <- sprintf('  "%s": [%s]', names(values), sapply(values, function(v) paste(signif(v, 9), collapse = ", ")))
versions <- paste(sapply(c("MASS", "pscl", "mirt"), function(p) paste(p, packageVersion(p))), collapse = ", ")
writeLines(c("{", sprintf('  "made_with": "%s",', versions), paste(lines, collapse = ",\n"), "}"), "values.json")
