library(testthat)
library(fabmix)

test_check("fabmix")
