"""The code that a stored model carries, so that it runs where cutcurve is absent or of another version."""

import ast
import hashlib
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import trainers

ROOT = Path(trainers.__file__).parents[1]
"""On a cluster, each of our packages is unpacked into a folder of its own."""
LOADER = "served_model"
NEEDS = ("mlflow", "numpy", "pandas", "pillow", "pillow-heif", "rich", "safetensors", "torch")


def requirements() -> list[str]:
    return [f"{package}=={version(package).partition('+')[0]}" for package in NEEDS]


def write_package(folder: Path) -> Path:
    """The loader and what it imports of `trainers`, as a package that is named after its content."""
    sources = {Path(f"{LOADER}.py"): Path(__file__).with_name(f"{LOADER}.py").read_text("utf-8")}
    waiting = list(sources.values())
    while waiting:
        for file in _imported_files(waiting.pop()):
            if (name := file.relative_to(ROOT / "trainers")) not in sources:
                sources[name] = file.read_text("utf-8")
                waiting.append(sources[name])
    digest = hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]
    package = folder / f"cutcurve_{digest}"
    for name, source in sources.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        renamed = re.sub(r"(?m)^(\s*from )trainers\b", rf"\1{package.name}", source)
        (package / name).write_text(renamed, "utf-8")
    return package


def _imported_files(source: str) -> Iterator[Path]:
    """Also those that a function imports, and the packages that they lie in."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (parts := str(node.module).split("."))[0] == "trainers":
            places = [ROOT.joinpath(*parts[:end]) for end in range(1, len(parts) + 1)]
            places += [places[-1] / imported.name for imported in node.names]
            files = (file for place in places for file in (place / "__init__.py", place.with_suffix(".py")))
            yield from filter(Path.is_file, files)
