"""The synthetic `demo` set: six kinds of seedling, seen from above, drawn on soil."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from trainers.data.cache import Entry
from trainers.data.parallel import map_in_threads

IMAGES_PER_CLASS = 100
SIDE, CANVAS = 128, 256
Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Species:
    """Lengths are fractions: of the plant's radius for the stalk, of the blade for its width and teeth."""

    leaves: tuple[int, int]
    stalk: float
    width: float
    green: Colour
    teeth: float = 0
    bend: float = 0.1
    spots: Colour | None = None
    flower: Colour | None = None


SPECIES = {
    "blue lobeleaf": Species((4, 6), 0.1, 0.3, (70, 140, 135), teeth=0.55),
    "fine grass": Species((9, 14), 0.0, 0.035, (140, 190, 75), bend=0.35),
    "purple rosette": Species((8, 11), 0.0, 0.2, (125, 70, 120)),
    "round clover": Species((3, 5), 0.4, 0.5, (55, 150, 65)),
    "rusty broadleaf": Species((3, 4), 0.08, 0.3, (115, 155, 55), spots=(190, 90, 30)),
    "white daisy": Species((5, 7), 0.1, 0.16, (60, 125, 55), teeth=0.25, flower=(248, 246, 238)),
}


def demo_folder() -> Path:
    """Class folders in the cache, drawn on first use."""

    def draw_all(folder: Path) -> None:
        def save(plant: tuple[str, int]) -> None:
            name, number = plant
            (folder / name).mkdir(exist_ok=True)
            image = draw_plant(SPECIES[name], random.Random(f"{name} {number}"))
            # Uncompressed, so that the bytes, and with them the split, do not depend on a codec's version.
            image.save(folder / name / f"synthetic-{number:03}.bmp")

        plants = [(name, number) for name in SPECIES for number in range(IMAGES_PER_CLASS)]
        map_in_threads(save, plants, "Drawing synthetic plants")

    return Entry("sources", "demo", "demo").built(draw_all)


def draw_plant(species: Species, chance: random.Random) -> Image.Image:
    """Points are complex numbers, so that turning a leaf is a multiplication."""
    plant = Image.new("RGBA", (CANVAS, CANVAS))
    pen = ImageDraw.Draw(plant)
    centre = CANVAS * complex(chance.uniform(0.42, 0.58), chance.uniform(0.42, 0.58))
    radius = CANVAS * chance.uniform(0.34, 0.48)
    leaves, phase = chance.randint(*species.leaves), chance.random()
    for size in (1, 0.55):
        for leaf in range(leaves if size == 1 else leaves // 2):
            turn = phase + (leaf + chance.uniform(-0.2, 0.2)) / (leaves * size)
            reach = radius * size * chance.uniform(0.8, 1) * np.exp(2j * np.pi * turn)
            _draw_leaf(pen, species, centre, reach, chance)
        phase += 0.5 / leaves
    if species.flower:
        for petal in range(11):
            _dot(
                pen, centre + 0.24 * radius * np.exp(2j * np.pi * petal / 11), 0.085 * radius, species.flower
            )
        _dot(pen, centre, 0.17 * radius, (240, 195, 45))

    scene = _soil(chance)
    plant = plant.reduce(CANVAS // SIDE)
    shadow = plant.getchannel("A").filter(ImageFilter.BoxBlur(2)).point(lambda alpha: alpha // 2)
    scene.paste((20, 14, 10), (2, 3), shadow)
    scene.paste(plant, mask=plant)
    return scene


def _draw_leaf(
    pen: ImageDraw.ImageDraw, species: Species, base: complex, reach: complex, chance: random.Random
) -> None:
    along = np.linspace(0, 1, 40)
    blade = 1 - species.stalk
    midrib = base + reach * (
        species.stalk + blade * along + 1j * species.bend * chance.uniform(-1, 1) * along**2
    )
    outline = np.sqrt(1 - (2 * along - 1) ** 2) * (1 - species.teeth * np.abs(np.cos(4.5 * np.pi * along)))
    side = 1j * reach * blade * species.width * outline * (1 if species.width >= 0.5 else 1.2 - 0.6 * along)
    light = chance.uniform(0.85, 1.15)
    for sign, shade in ((1, 1.06), (-1, 0.9)):
        pen.polygon(_xy([*midrib, *(midrib + sign * side)[::-1]]), _shaded(species.green, light * shade))
    pen.line(_xy([base, *midrib[:-4]]), _shaded(species.green, light * 1.3), width=2)
    if species.spots:
        for _ in range(chance.randint(5, 9)):
            at = chance.randrange(6, 34)
            spot = midrib[at] + side[at] * chance.uniform(-0.7, 0.7)
            _dot(pen, spot, abs(reach) * chance.uniform(0.03, 0.06), species.spots)


def _soil(chance: random.Random) -> Image.Image:
    earth = _shaded((92, 70, 52), chance.uniform(0.75, 1.2))
    soil = Image.new("RGB", (SIDE, SIDE), earth)
    pen = ImageDraw.Draw(soil)
    for _ in range(160):
        where = SIDE * complex(chance.random(), chance.random())
        _dot(pen, where, chance.uniform(0.7, 3.5), _shaded(earth, chance.uniform(0.7, 1.35)))
    return soil.filter(ImageFilter.BoxBlur(0.6))


def _dot(pen: ImageDraw.ImageDraw, centre: complex, radius: float, colour: Colour) -> None:
    pen.circle((centre.real, centre.imag), radius, colour)


def _xy(points: list[complex]) -> list[tuple[float, float]]:
    return [(point.real, point.imag) for point in points]


def _shaded(colour: Colour, light: float) -> Colour:
    red, green, blue = (min(255, round(value * light)) for value in colour)
    return red, green, blue
