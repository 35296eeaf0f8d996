"""Self-contained HTML reports. Every piece of text is escaped here, and a page runs no script."""

import math
import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from markupsafe import Markup

_STYLE = Markup("""
:root{color-scheme:light dark;--ink:#1c2330;--paper:#fff;--faint:#555;--rule:#dfe3ea;--panel:#f1f5f9;--bar:#7fb8d8;
--lost:#ffd7d5;--won:#c6f0d0;--line0:#0072b2;--line1:#d55e00;--line2:#009e73;--line3:#cc79a7;--line4:#e69f00;
--line5:#56b4e9;--line6:var(--faint)}
@media(prefers-color-scheme:dark){:root{--ink:#e3e7ee;--paper:#14181f;--faint:#a3acba;--rule:#323a47;--panel:#1e2530;
--bar:#2f6f96;--lost:#7a2a2e;--won:#1d5c33;--line0:#5aaeff;--line1:#ff8f4d}}
body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:1100px;margin:2em auto;
padding:0 1em}h1{font-size:1.5em}h1,p,.card{overflow-wrap:anywhere}p,dl{max-width:48em}a{color:var(--line0)}
h2{margin-top:1.8em;border-bottom:1px solid var(--rule)}.scroll{overflow-x:auto}
table{border-collapse:collapse;margin:1em 0}small{color:var(--faint)}td small{white-space:nowrap}
td,th{padding:.3em .8em;text-align:left;border-bottom:1px solid var(--rule);font-variant-numeric:tabular-nums}
code{font:13px ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere}
del,ins{text-decoration:none;border-radius:2px}del{background:var(--lost)}ins{background:var(--won)}
svg{width:520px;max-width:100%;font:12px system-ui,sans-serif;vertical-align:top;fill:var(--ink)}
svg .title{font-weight:600}.lead,.card{background:var(--panel);border-radius:8px;padding:.7em 1em}
.lead{font-size:1.2em;max-width:none}dt,summary{font-weight:600}dd{margin:0 0 .6em}
summary{cursor:pointer;padding:.5em 0}
.cards{display:grid;gap:.7em;grid-template-columns:repeat(auto-fill,minmax(min(100%,26em),1fr))}
.card dl{display:grid;grid-template-columns:auto 1fr;gap:.1em .8em;margin:.4em 0 0;align-items:baseline}
.card dt{color:var(--faint);font-weight:400;white-space:nowrap}.card dd{margin:0}
@media(max-width:500px){body{margin-top:1em}td,th{padding:.3em .4em}svg:has(circle){font-size:15px}}
""")
_COLOURS = tuple(f"var(--line{number})" for number in range(7))
_INK, _FAINT, _RULE = "var(--ink)", "var(--faint)", "var(--rule)"
_NOTHING = Markup("")


def page(title: str, *parts: Markup) -> str:
    return str(
        Markup(
            '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
            "<title>{0}</title><style>{1}</style><h1>{0}</h1>{2}</html>"
        ).format(title, _STYLE, _NOTHING.join(parts))
    )


def section(title: str, *parts: Markup) -> Markup:
    return Markup("<h2>{}</h2>{}").format(title, _NOTHING.join(parts))


def paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def lead(text: str) -> Markup:
    return Markup('<p class="lead">{}</p>').format(text)


def folded(title: str, *parts: Markup) -> Markup:
    return Markup("<details><summary>{}</summary>{}</details>").format(title, _NOTHING.join(parts))


def link(text: str, address: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(address, text)


def terms(meanings: Mapping[str, object]) -> Markup:
    pairs = (Markup("<dt>{}</dt><dd>{}</dd>").format(*pair) for pair in meanings.items())
    return Markup("<dl>{}</dl>").format(_NOTHING.join(pairs))


def cards(items: Sequence[tuple[str, Mapping[str, object]]]) -> Markup:
    """Each has a title and labelled values. Unlike a table's rows, they fit a narrow screen."""
    each = (Markup('<div class="card"><strong>{}</strong>{}</div>').format(title, terms(rest)) for title, rest in items)
    return Markup('<div class="cards">{}</div>').format(_NOTHING.join(each))


def difference(old: str, new: str) -> tuple[Markup, Markup]:
    """Both as code, with the words and signs marked that the other lacks."""
    left, right = (re.findall(r"\w+|\s+|.", text) for text in (old, new))
    changes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()

    def marked(tag: str, kind: str, pieces: Sequence[str]) -> Markup:
        return Markup("{1}" if kind == "equal" or not pieces else "<{0}>{1}</{0}>").format(tag, "".join(pieces))

    return (
        code(_NOTHING.join(marked("del", kind, left[start:end]) for kind, start, end, _, _ in changes)),
        code(_NOTHING.join(marked("ins", kind, right[start:end]) for kind, _, _, start, end in changes)),
    )


def code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)


def with_note(text: str, note: str) -> Markup:
    return Markup("<strong>{}</strong><br><small>{}</small>").format(text, note)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Markup:
    def row(tag: str, cells: Sequence[object]) -> Markup:
        return Markup("<tr>{}</tr>").format(_NOTHING.join(Markup("<{0}>{1}</{0}>").format(tag, c) for c in cells))

    body = _NOTHING.join(row("td", cells) for cells in rows)
    return Markup('<div class="scroll"><table>{}{}</table></div>').format(row("th", header), body)


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = _INK) -> Markup:
    return Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>').format(x, y, anchor, colour, text)


def _line(points: Sequence[tuple[float, float]], colour: str, width: float = 1) -> Markup:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return Markup('<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"/>').format(path, colour, width)


def _dot(x: float, y: float, colour: str, radius: float) -> Markup:
    return Markup('<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>').format(x, y, radius, colour)


def _svg(title: str, height: float, parts: Sequence[Markup]) -> Markup:
    return Markup(
        '<svg viewBox="0 0 520 {0}" role="img" aria-label="{1}"><text class="title" x="8" y="16">{1}</text>{2}</svg>'
    ).format(height, title, _NOTHING.join(parts))


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = min(values), max(values)
    span = high - low or abs(high) or 1
    unit = 10.0 ** math.floor(math.log10(span / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
    first = math.floor(low / step)
    return [index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _place(value: float, ticks: Sequence[float], start: float, end: float) -> float:
    return start + (value - ticks[0]) / (ticks[-1] - ticks[0]) * (end - start)


def line_plot(title: str, series: Mapping[str, Sequence[tuple[float, float]]], x_label: str, y_label: str) -> Markup:
    """One line of (x, y) points per name."""
    finite = {name: [(x, y) for x, y in points if math.isfinite(x + y)] for name, points in series.items()}
    every = [point for points in finite.values() for point in points]
    if not every:
        return _NOTHING
    xs, ys = _ticks([x for x, _ in every]), _ticks([y for _, y in every])
    parts = [_text(280, 286, x_label), _text(8, 34, y_label, "start", _FAINT)]
    parts += [_text(_place(x, xs, 56, 500), 268, f"{x:g}") for x in xs]
    for tick in ys:
        y = _place(tick, ys, 250, 48)
        parts += [_line([(56, y), (500, y)], _RULE), _text(50, y + 4, f"{tick:g}", "end")]
    for index, (name, points) in enumerate(finite.items()):
        colour = _COLOURS[index % len(_COLOURS)]
        placed = [(_place(x, xs, 56, 500), _place(y, ys, 250, 48)) for x, y in points]
        parts += [_line(placed, colour, 2), _text(56 + index % 2 * 230, 306 + index // 2 * 16, name, "start", colour)]
        parts += [_dot(*at, colour, 2.5) for at in placed]
    return _svg(title, 316 + (len(finite) + 1) // 2 * 16, parts)


def bar_plot(title: str, values: Mapping[str, float], intervals: Mapping[str, Sequence[float]] | None = None) -> Markup:
    """Horizontal bars from zero, with a (low, high) whisker for each name in `intervals`."""
    if not values:
        return _NOTHING
    intervals = intervals or {}
    ticks = _ticks([0, *values.values(), *(end for ends in intervals.values() for end in ends)])
    parts = []
    for index, (name, value) in enumerate(values.items()):
        y = 38 + index * 20
        bar = [(_place(end, ticks, 210, 465), y) for end in (0, value)]
        label = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        parts += [_text(204, y + 4, name, "end"), _line(bar, "var(--bar)", 13), _text(516, y + 4, label, "end")]
        parts.append(_line([(_place(end, ticks, 210, 465), y) for end in intervals.get(name, ())], _INK, 1.5))
    return _svg(title, 44 + len(values) * 20, parts)


def dot_plot(title: str, points: Mapping[str, tuple[float, float, float]], is_trend: bool) -> Markup:
    """Named (value, low, high) from left to right. Those of a trend are joined by a line."""
    ticks, parts, joined = _ticks([0, *(each for point in points.values() for each in point)]), [], []
    for tick in ticks:
        y = _place(tick, ticks, 190, 36)
        parts += [_line([(44, y), (516, y)], _RULE), _text(38, y + 4, f"{tick:g}", "end", _FAINT)]
    for index, (name, point) in enumerate(points.items()):
        x, (y, low, high) = 44 + 472 * (index + 0.5) / len(points), (_place(each, ticks, 190, 36) for each in point)
        parts += [_line([(x, low), (x, high)], "var(--bar)", 7), _text(x, 210, name)]
        parts += [_dot(x, y, _INK, 4), _text(x + 8, y - 8, f"{point[0]:z.0f}", "start")]
        joined.append((x, y))
    return _svg(title, 220, parts + [_line(joined, _INK, 1.5)] * is_trend)
