"""A figure with the numbers behind it."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from trainers.spreadsheets import write_csv
from trainers.store import replacing

TRUE_TYPE = 42
"""Journals refuse Matplotlib's default, Type 3 fonts."""


@dataclass(frozen=True)
class Chart:
    figure: Figure
    numbers: pd.DataFrame

    @cached_property
    def png(self) -> bytes:
        # Laid out here, once: `savefig` would go through the whole figure twice for each format.
        if layout := self.figure.get_layout_engine():
            layout.execute(self.figure)
            self.figure.set_layout_engine(None)
        content = io.BytesIO()
        self.figure.savefig(content, format="png", dpi="figure", pil_kwargs={"compress_level": 3})
        return content.getvalue()

    def save(self, folder: Path, name: str, pdf: bool = True) -> None:
        """As name.png, name.pdf and name.csv."""
        with replacing(folder / f"{name}.png") as partial:
            partial.write_bytes(self.png)
        write_csv(self.numbers.round(6), folder / f"{name}.csv")
        if pdf:
            with replacing(folder / f"{name}.pdf") as partial, rc_context({"pdf.fonttype": TRUE_TYPE}):
                self.figure.savefig(partial, format="pdf", metadata={"CreationDate": None})
