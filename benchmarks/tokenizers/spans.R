# For `benchmarks.lexers`. A name in backticks counts as a string.
spans <- function(path) {
  lines <- readLines(path, encoding = "UTF-8", warn = FALSE)
  tokens <- getParseData(parse(text = lines, keep.source = TRUE, encoding = "UTF-8"))
  if (is.null(tokens)) return("")
  is_comment <- tokens$token %in% c("COMMENT", "LINE_DIRECTIVE")
  kept <- tokens$terminal & (is_comment | tokens$token == "STR_CONST" | startsWith(tokens$text, "`"))
  starts <- cumsum(c(0L, nchar(lines) + 1L))
  found <- paste(ifelse(is_comment, "c", "s"), starts[tokens$line1] + tokens$col1 - 1L, starts[tokens$line2] + tokens$col2)
  paste(found[kept], collapse = " ")
}

for (path in readLines(commandArgs(TRUE), warn = FALSE)) writeLines(tryCatch(spans(path), error = function(e) "invalid"))
