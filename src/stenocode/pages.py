"""Self-contained HTML reports. Every piece of text is escaped here, and a page runs no script."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

_STYLE = Markup("""
body{font:15px/1.5 system-ui,sans-serif;color:#1c2330;background:#fff;max-width:1100px;margin:2em auto;padding:0 1em}
h2{margin-top:1.8em;border-bottom:1px solid #d8dde6}.scroll{overflow-x:auto}table{border-collapse:collapse;margin:1em 0}
td,th{padding:.3em .8em;text-align:left;border-bottom:1px solid #e6e9ef;font-variant-numeric:tabular-nums}
small{color:#555;white-space:nowrap}code{font:13px ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere}
svg{width:520px;max-width:100%;font:12px system-ui,sans-serif;vertical-align:top}svg .title{font-weight:600}
""")
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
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


def code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)


def with_note(text: str, note: str) -> Markup:
    return Markup("<strong>{}</strong><br><small>{}</small>").format(text, note)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Markup:
    def row(tag: str, cells: Sequence[object]) -> Markup:
        return Markup("<tr>{}</tr>").format(_NOTHING.join(Markup("<{0}>{1}</{0}>").format(tag, c) for c in cells))

    body = _NOTHING.join(row("td", cells) for cells in rows)
    return Markup('<div class="scroll"><table>{}{}</table></div>').format(row("th", header), body)


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#1c2330") -> Markup:
    return Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>').format(x, y, anchor, colour, text)


def _line(points: Sequence[tuple[float, float]], colour: str, width: float = 1) -> Markup:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return Markup('<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"/>').format(path, colour, width)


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
    parts = [_text(280, 286, x_label), _text(8, 34, y_label, "start", "#555")]
    parts += [_text(_place(x, xs, 56, 500), 268, f"{x:g}") for x in xs]
    for tick in ys:
        y = _place(tick, ys, 250, 48)
        parts += [_line([(56, y), (500, y)], "#e6e9ef"), _text(50, y + 4, f"{tick:g}", "end")]
    for index, (name, points) in enumerate(finite.items()):
        colour = _COLOURS[index % len(_COLOURS)]
        placed = [(_place(x, xs, 56, 500), _place(y, ys, 250, 48)) for x, y in points]
        parts += [_line(placed, colour, 2), _text(56 + index % 2 * 230, 306 + index // 2 * 16, name, "start", colour)]
        parts += [Markup('<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>').format(*at, colour) for at in placed]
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
        parts += [_text(204, y + 4, name, "end"), _line(bar, "#7fb8d8", 13), _text(516, y + 4, label, "end")]
        parts.append(_line([(_place(end, ticks, 210, 465), y) for end in intervals.get(name, ())], "#1c2330", 1.5))
    return _svg(title, 44 + len(values) * 20, parts)
