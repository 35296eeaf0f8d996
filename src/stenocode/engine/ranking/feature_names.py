"""The features of format 1 rankers. A name never changes its meaning: a new meaning gets a new name."""

from stenocode.engine.ranking.features import Names

_SCOPES = "near file repository corpus".split()
_VIEWS = "any 1 1+2 1+2+3 1+2+3+4+5 shape1+shape2+shape3 callee+bracket+1 word+1 head+1+shape2".split()
_CELLS = [f"{scope}:{view}" for scope in _SCOPES for view in _VIEWS]
_FREQUENCIES = [f"frequency:{scope}" for scope in _SCOPES]
_SYNTAX = ["syntax", "syntax_worst", *(f"unheard_of:{view}" for view in _VIEWS[1:])]
_LINE = (
    *"counts_rough counts counts_worst prior style repeats split_readings shortened in_full".split(),
    *"kept new standard recased leading scattered new_length spelling short_unknown single_letter foreign".split(),
    *"letters_saved typed_share keyword recency mentioned on_topic".split(),
    *(f"seen:{cell}" for cell in _CELLS),
    *_FREQUENCIES,
    *_SYNTAX,
    *"shorthand slots others_in_full personal".split(),
)
_WORD = (
    *"counts_rough counts uncounted recency on_line in_same_brackets was_called was_assigned on_topic".split(),
    *"mentioned parts echoes_line length keyword capital".split(),
    *(f"share:{cell}" for cell in _CELLS),
    *_FREQUENCIES,
    *_SYNTAX,
    *"prefix counted_mass personal in_brackets starts_line is_member is_argument after_word".split(),
)

FORMAT_1: dict[str, Names] = {
    "expand-draft": _LINE,
    "expand": (*"rough draft fit_gap fit_per_piece fit ending pieces hinted".split(), *_LINE),
    "complete-draft": _WORD,
    "complete": (*"rough draft fit_share mixed fit ending pieces own".split(), *_WORD),
    "suggest": (
        *"rough fit chance habit_chance habitual word_ending fit_worst line_ending counts counts_worst".split(),
        *"uncounted length symbols prefix has_string starts_line own has_rest".split(),
    ),
}
"""The columns, in order, of the rankers that were stored without names. Never to be changed."""
