# Saves labelled tables from R's packages as CSV files: Rscript labelled.R FOLDER
folder <- commandArgs(trailingOnly = TRUE)[1]

save_table <- function(name, package, label, drop = character(), source = name) {
  table <- get(data(list = source, package = package))
  table <- cbind(table[setdiff(names(table), c(label, drop))], label = do.call(paste, table[label]))
  write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE, na = "")
}

save_table("banknote", "mclust", "Status")
save_table("diabetes", "mclust", "class")
save_table("thyroid", "mclust", "Diagnosis")
save_table("wdbc", "mclust", "Diagnosis", "ID")
save_table("crabs", "MASS", c("sp", "sex"), "index")
save_table("breast", "mlbench", "Class", "Id", "BreastCancer")
save_table("glass", "mlbench", "Type", source = "Glass")
save_table("vehicle", "mlbench", "Class", source = "Vehicle")
