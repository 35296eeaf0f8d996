"""R."""

import re

from stenocode.languages.definition import Language
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import HASH_COMMENTS, STRING, Token, quoted, scan, token_pattern

_KEYWORDS = """break else FALSE for function if in Inf NA NA_character_ NA_complex_ NA_integer_ NA_real_ NaN next NULL
repeat TRUE while"""
_RAW = r"""[rR]["']-*+[(\[{]"""
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_WORD = r"(?:[^\W\d_]|\.++(?=[^\W\d]))[\w.\u0300-\u036f]*"
_STRINGS = quoted('"', multiline=True), quoted("'", multiline=True), quoted("`")
_PATTERN = token_pattern(
    comment=r"#[^\r\n]*",
    string="|".join(_STRINGS),
    number=r"(?:\d|\.\d)(?:[eEpP][+-]\d|[\w.])*+",
    word=rf"(?!{_RAW}){_WORD}",
    special=_RAW,
    operator=r"%[^%\r\n]{0,40}%|<<-|->>|<-|->|\|>|:::?|:=|&&|\|\||[<>=!]=|\.+",
)


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    while match := scan(_PATTERN, text, position, tokens):
        opening = match[0]
        closing = _CLOSERS[opening[-1]] + opening[2:-1] + opening[1]
        end = text.find(closing, match.end())
        position = len(text) if end < 0 else end + len(closing)
        tokens.append((STRING, text[match.start() : position]))
    return tokens


_GRAMMAR = Grammar(
    classes={
        "CONSTANT": "TRUE FALSE NULL NA NaN Inf NA_character_ NA_complex_ NA_integer_ NA_real_ NUMBER",
        "ATOM": "NAME STRING CONSTANT break next",
        "VALUE": "ATOM GROUP",
        "PREFIX": r"function if for while repeat ! \ ",
        "FIRST": "ATOM PREFIX () {} + - ~ ?",  # What can start a value.
        "INFIX": "<- <<- -> ->> := |> && || & | < > <= >= == != * / ^ : SIGN",
    },
    carried=", <- |> && ||",
    rewrites={"['.' '..' '...' '_'] NUMBER?": "WORD", "'*' '*'": "^"},
    impossible=r"""
        # Two operands in a row.
        [ATOM '[]' '{}'] [ATOM PREFIX '{}']
        [NAME STRING '[]'] '()' [ATOM PREFIX '{}']
        CONSTANT '()'
        # An operator without its operands.
        [INFIX else in repeat '+' '-' '!' '~'] [^FIRST LAST]
        '=' [^FIRST LAST ',' ')' ']']
        [^VALUE GAP] [INFIX else '=' '$' '@' '::' ':::']
        ['$' '@' '::' ':::'] [^NAME STRING '()' LAST]
        [CONSTANT break next] ['<-' '<<-' '$' '::']
        [CONSTANT break next] '=' (?<!NULL .)
        [INFIX '='] [for while repeat]
        [^VALUE GAP function '\'] / '(' (')' | .* ',')
        # What must come with a keyword.
        [function if for while] [^'()']
        [function if for while] '()' [^FIRST LAST]
        [TOP '(' '[' ','] [^if GAP]* else
        for / '(' (?! [NAME STRING] in | NAME? END)
        [^for GAP] / OPENER .* in
        [^NAME STRING GAP] in
        [TOP '{'] .* in
        [if while] / '(' .* [',' '=']
        function / '(' (.* ',')? (?! NAME ['=' ',' ')' END] | STRING) [^')' END]
    """,
)

_NAMES = """
abs all all.equal any anyNA aperm append apply array as.character as.data.frame as.Date as.double as.factor as.integer
as.list as.logical as.matrix as.name as.numeric as.POSIXct as.vector assign attr attributes basename c cat cbind ceiling
character class close colMeans colnames colSums crossprod cummax cumprod cumsum cut data.frame deparse diag diff
difftime dim dimnames dir.create dir.exists dirname do.call double droplevels duplicated emptyenv endsWith environment
eval exists exp expand.grid expression factor file file.copy file.exists file.path file.remove Filter floor force format
formatC get getOption getwd gregexpr grep grepl gsub identical identity ifelse inherits integer interactive intersect
invisible is.character is.data.frame is.factor is.finite is.function is.infinite is.list is.logical is.matrix is.na
is.nan is.null is.numeric isFALSE isTRUE lapply length lengths LETTERS letters levels library list list.files load log
log10 log2 logical make.names Map mapply match match.arg match.call matrix max mean merge message min missing names
nchar ncol new.env nlevels normalizePath nrow numeric nzchar on.exit options order outer parent.frame parse paste paste0
pi pmax pmin print prod prop.table quote range rank rbind readLines readRDS Reduce regexpr regmatches rep replace
replicate require requireNamespace return rev rm round rowMeans rownames rowSums sample sapply save saveRDS scale seq
seq_along seq_len set.seed setdiff setwd sign signif solve sort source split sprintf sqrt startsWith stop stopifnot
strftime strptime strsplit structure sub subset substitute substr substring sum summary suppressMessages
suppressWarnings sweep switch Sys.Date Sys.getenv Sys.setenv Sys.sleep Sys.time system system.file t table tapply
tempdir tempfile tolower toupper transform trimws try tryCatch typeof union unique unlink unlist unname UseMethod vapply
vector warning which which.max which.min with within writeLines conditionMessage

aggregate anova as.formula coef complete.cases cor cov density dist dnorm fitted formula glm hclust kmeans lm median
model.matrix na.omit optim p.adjust pnorm prcomp predict qnorm quantile rbinom reorder residuals rnorm runif sd setNames
t.test var weighted.mean capture.output combn data download.file head install.packages modifyList read.csv read.delim
read.table str tail write.csv write.table abline axis barplot boxplot dev.off hist legend lines par pdf plot png points
text

breaks by by.x by.y all.x byrow call. check.names col col.names collapse decreasing digits drop each envir error FUN
fixed full.names header ignore.case labels length.out main method na.rm na.strings pattern perl probs recursive
replacement row.names sep simplify size stringsAsFactors times type use.names value xlab xlim ylab ylim

tidyverse dplyr tidyr purrr readr stringr tibble ggplot2 across anti_join arrange as_tibble bind_cols bind_rows
case_when coalesce contains count desc distinct drop_na ends_with everything filter full_join group_by if_else
inner_join lag lead left_join map map_chr map_dbl map_lgl map2 mutate n n_distinct names_from names_to nest pivot_longer
pivot_wider pull read_csv rename replace_na row_number select separate slice starts_with str_detect str_replace
summarise summarize ungroup unnest values_from values_to write_csv aes element_blank element_text facet_wrap geom_bar
geom_boxplot geom_col geom_histogram geom_line geom_point geom_smooth ggplot ggsave ggtitle labs theme theme_bw
theme_minimal testthat test_that expect_equal expect_error expect_false expect_identical expect_true
"""

R = Language(
    name="r",
    title="R",
    aliases=("ir", "rscript", "webr"),
    extensions=(".r",),
    interpreter=re.compile(r"(?:Rscript|r)(?!\S)"),
    keywords=frozenset(_KEYWORDS.split()),
    standard_names=frozenset(_NAMES.split()),
    word=re.compile(_WORD),
    lex=lex,
    texts=(HASH_COMMENTS, r""""(?<=\b[rR]")-*+[(\[{][\s\S]*?(?:[)\]}]-{0,20}"|\Z)""", *_STRINGS),
    indent="  ",
    pipes=("%>%", "|>", "+"),
    grammar=_GRAMMAR,
    endings=("{",),
    assignments=("<-", "<<-", "="),
    has_dots_in_words=True,
    name_quote="`",
    raw_string=re.compile(_RAW),
    rightward_assignments=("->", "->>"),
    vector_call="c",
    telltale=re.compile(r"<-|->|%in%"),
    installed_folders=("renv", "packrat", "site_libs", "htmlwidgets/lib", "revdep/library"),
    manifests=("description",),
    vendored_path=re.compile(r"(?i)(?:^|/)import-standalone-[\w-]+\.r$"),
    generated_path=re.compile(r"(?i)(?:^|/)RcppExports\.r$"),
)
DEFINED = [R]
