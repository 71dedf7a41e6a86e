"""Results as Markdown, JSON and SVG."""

import json
import math
from dataclasses import asdict, dataclass, field
from html import escape
from pathlib import Path

Cell = str | int | float


@dataclass
class Table:
    name: str
    title: str
    columns: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    chart: str | None = None  # the column to draw

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *([spell(cell) for cell in row] for row in self.rows)]
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def spell(cell: Cell) -> str:
    """Three significant digits, and no exponent."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, int) or cell == 0:
        return f"{cell:,.0f}"
    return f"{cell:,.{max(0, 2 - math.floor(math.log10(abs(cell))))}f}"


def bar_chart(table: Table, column: str) -> str:
    """Horizontal bars; on a logarithmic scale where a linear one would hide the short ones."""
    bars = [(str(row[0]), float(row[table.columns.index(column)])) for row in table.rows]
    least, most = min(value for _, value in bars), max(value for _, value in bars)
    logarithmic = least > 0 and most > 50 * least
    left, span, top, pitch = 230, 440, 62, 26
    height = top + pitch * len(bars) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="13">',
        f'<rect width="760" height="{height}" fill="white"/>',
        f'<text x="16" y="24" font-size="14" font-weight="bold">{escape(table.title)}</text>',
        f'<text x="16" y="44" fill="#555">{escape(column)}{", on a logarithmic scale" if logarithmic else ""}</text>',
    ]
    for number, (label, value) in enumerate(bars):
        share = math.log(3 * value / least) / math.log(3 * most / least) if logarithmic else value / (most or 1)
        y = top + pitch * number
        colour = "#1f6fb2" if label.startswith(("infuse", "auto")) else "#9aa5b1"
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{left}" y="{y}" width="{span * share:.1f}" height="19" fill="{colour}"/>',
            f'<text x="{left + span * share + 6:.1f}" y="{y + 14}">{spell(value)}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def save(tables: list[Table], machine: str, folder: Path) -> None:
    results = {"machine": machine, "tables": [asdict(table) for table in tables]}
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    (folder / "results.md").write_text("\n".join([f"Measured on {machine}.\n", *(table.markdown() for table in tables)]))
    for table in tables:
        if table.chart:
            (folder / f"{table.name}.svg").write_text(bar_chart(table, table.chart))
