"""A self-contained HTML page of sections. It has no script, since MLflow shows it in a sandboxed frame."""

import base64
import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from selector.figures.chart import Chart
from trainers.spreadsheets import write_csv
from trainers.store import replacing
from trainers.wording import cell_text

FIGURES = "figures"
MOST_ROWS = 1000
PLAIN_FORMATS = {"i": ",", "f": ".3g"}
LARGEST_PNG = 400_000
"""Bytes. A larger figure is one of photos or maps, and goes into the page as a JPEG."""


@dataclass(frozen=True)
class Note:
    """Small print: how to read what stands beside it."""

    text: str


@dataclass(frozen=True)
class Facts:
    """A few headline figures: label → value."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    """By column, as `format` takes them. What is missing shows as a dash."""
    name: str | None = None
    """With a name it is saved as CSV too."""
    bars: Collection[str] = ()
    """Columns of fractions, each drawn with a bar."""
    marked: int | None = None
    """The position of a row that stands out."""
    open_rows: int = 20
    """Further rows are folded away."""

    @property
    def numeric(self) -> dict[str, str]:
        """The format of each column of numbers."""
        kinds = {name: kind.kind for name, kind in self.rows.dtypes.items()}
        return {name: PLAIN_FORMATS[kind] for name, kind in kinds.items() if kind in PLAIN_FORMATS} | {
            **self.formats
        }

    @property
    def shown(self) -> list[dict[str, tuple[str, object]]]:
        """Each cell's text and value."""
        formats = self.numeric
        return [
            {name: (cell_text(cell, formats.get(name, "")), cell) for name, cell in row.items()}
            for row in self.rows.head(MOST_ROWS).to_dict("records")
        ]


@dataclass(frozen=True)
class Plot:
    name: str
    """Of its files."""
    chart: Chart
    caption: str

    @property
    def source(self) -> str:
        png = self.chart.png
        return _address("png", png) if len(png) <= LARGEST_PNG else _jpeg(Image.open(io.BytesIO(png)), 1400)


@dataclass(frozen=True)
class Picture:
    pixels_hwc: np.ndarray
    lines: Sequence[str]
    """Its caption. The first line is bold, and any after the second are small."""

    @property
    def source(self) -> str:
        return _jpeg(Image.fromarray(self.pixels_hwc), 320)


@dataclass(frozen=True)
class Gallery:
    pictures: Sequence[Picture]


Block = str | Note | Facts | Table | Plot | Gallery
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """The first section is set apart, for the verdict. One without blocks is left out."""

    title: str
    subtitle: str
    sections: Sequence[Section]

    def html(self) -> str:
        templates = Environment(
            loader=PackageLoader(__package__, "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["kind"] = lambda block: type(block).__name__
        return templates.get_template("page.html").render(page=self, figures=FIGURES)

    def save(self, path: Path) -> None:
        """The page, and in `figures/` beside it each plot as PNG, PDF and CSV and each named table as CSV."""
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, Plot):
                block.chart.save(path.parent / FIGURES, block.name)
            elif isinstance(block, Table) and block.name:
                write_csv(block.rows.round(6), path.parent / FIGURES / f"{block.name}.csv")
        with replacing(path) as partial:
            partial.write_text(self.html(), encoding="utf-8", errors="backslashreplace")


def _jpeg(image: Image.Image, widest: int) -> str:
    image, content = image.convert("RGB"), io.BytesIO()
    image.thumbnail((widest, 2 * widest))
    image.save(content, "JPEG", quality=85, subsampling=0)
    return _address("jpeg", content.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
