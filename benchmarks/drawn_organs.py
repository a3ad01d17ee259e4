"""A synthetic flora, photographed organ by organ. Species share the looks of single organs, as real ones do."""

import colorsys
import csv
import random
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

ORGANS = ("leaf", "flower", "fruit", "stem")
LOOKS = 12
"""Of each organ, in the whole flora. Species with the same look differ in it only a little."""
WIDTH, HEIGHT = 160, 120


@dataclass(frozen=True)
class Look:
    hue: float
    saturation: float
    parts: int
    slimness: float


def make_flora(species, seed):
    """For each species, the look of each organ."""
    chance = random.Random(f"flora {seed}")

    def common(organ):
        hue = chance.uniform(0.17, 0.45) if organ == "leaf" else chance.random()
        return Look(hue, chance.uniform(0.25, 1), chance.randint(3, 7), chance.uniform(0.3, 0.65))

    def variety(look):
        return replace(
            look, hue=look.hue + chance.gauss(0, 0.02), slimness=look.slimness * chance.uniform(0.75, 1.3)
        )

    looks = {organ: [common(organ) for _ in range(LOOKS)] for organ in ORGANS}
    return {
        f"species {number:02}": {organ: variety(chance.choice(looks[organ])) for organ in ORGANS}
        for number in range(species)
    }


def write_set(folder, flora, observations, seed, wrong_labels=None):
    """Photos and labels.csv. With `wrong_labels`, a share, it is like a web set: no organs and no observations."""
    (folder / "images").mkdir(parents=True)
    chance, rows = random.Random(f"{folder.name} {seed}"), []
    for species, looks in flora.items():
        for observation in range(observations):
            name, light = f"{species}-{observation:03}", chance.uniform(0.7, 1)
            for organ in chance.sample(ORGANS, chance.randint(2, 4)):
                row = {"file": f"images/{len(rows):05}.jpg", "species": species}
                draw_organ(organ, looks[organ], light, chance).save(folder / row["file"], quality=90)
                if wrong_labels is None:
                    row |= {"organ": organ, "observation": name}
                elif chance.random() < wrong_labels:
                    row["species"] = chance.choice([other for other in flora if other != species])
                rows.append(row)
    with (folder / "labels.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder


def draw_organ(organ, look, light, chance):
    """Points are complex numbers, so that turning is a multiplication."""
    photo = _undergrowth(chance)
    pen = ImageDraw.Draw(photo)
    centre = complex(WIDTH / 2 + chance.uniform(-8, 8), HEIGHT / 2 + chance.uniform(-8, 8))
    reach = chance.uniform(38, 50) * np.exp(2j * np.pi * chance.random())
    hue, around = look.hue + chance.gauss(0, 0.012), np.exp(2j * np.pi * np.arange(look.parts) / look.parts)
    body, detail = _colour(hue, look.saturation, light), _colour(hue, 0.5, 0.45 * light)
    if organ == "leaf":
        _blade(pen, centre - reach, 2 * reach, look.slimness * 0.6, body, lobes=look.parts)
        pen.line(_xy([centre - 1.3 * reach, centre + reach]), detail, 2)
    elif organ == "flower":
        for turn in around:
            _blade(pen, centre, reach * turn, look.slimness * 0.7, body)
        pen.circle(_xy([centre])[0], abs(reach) / 6, _colour(0.14, 0.9, light))
    elif organ == "fruit":
        for berry in _xy(centre + 0.55 * reach * around):
            pen.circle(berry, abs(reach) * look.slimness * 0.7, body, detail, 2)
    else:
        pen.line(_xy([centre - 3 * reach, centre + 3 * reach]), body, round(abs(reach) * look.slimness))
        for along in np.linspace(-1.2, 1.2, look.parts):
            pen.line(_xy(centre + reach * (along + 0.7j * look.slimness * np.array([-1, 1]))), detail, 4)
    return photo.filter(ImageFilter.GaussianBlur(chance.uniform(0.3, 1)))


def _undergrowth(chance):
    photo = Image.new("RGB", (WIDTH, HEIGHT), _colour(chance.uniform(0.05, 0.35), 0.4, 0.3))
    pen = ImageDraw.Draw(photo)
    for _ in range(25):
        shade = _colour(chance.uniform(0.05, 0.4), chance.uniform(0.2, 0.6), chance.uniform(0.15, 0.5))
        pen.circle((chance.uniform(0, WIDTH), chance.uniform(0, HEIGHT)), chance.uniform(4, 18), shade)
    return photo.filter(ImageFilter.BoxBlur(2))


def _blade(pen, base, length, slimness, colour, lobes=0):
    along = np.linspace(0, 1, 60)
    side = 1j * slimness * np.sin(np.pi * along) * (1 - 0.35 * np.sin(lobes * np.pi * along) ** 2)
    pen.polygon(_xy(base + length * np.concatenate([along + side, (along - side)[::-1]])), colour)


def _xy(points):
    return [(point.real, point.imag) for point in points]


def _colour(hue, saturation, value):
    return tuple(round(255 * each) for each in colorsys.hsv_to_rgb(hue % 1, saturation, value))
