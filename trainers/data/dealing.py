"""Deal whole groups to the held-out splits until each class has its share."""

from collections.abc import Sequence

# How many images of each class number a group holds.
Group = list[tuple[int, int]]


def deal(groups: Sequence[Group], wanted: list[int], spare: list[int], absent: list[bool]) -> set[int]:
    """The positions of the groups, tried in the order given, that one split takes.

    By class number: the split is short of `wanted` images, may take `spare` groups, and may still be
    `absent` of the class altogether.
    """
    wanted, spare, absent = wanted.copy(), spare.copy(), absent.copy()
    taken: set[int] = set()

    def take(position: int) -> None:
        taken.add(position)
        for label, count in groups[position]:
            wanted[label] -= count
            spare[label] -= 1
            absent[label] = False

    for position, group in enumerate(groups):
        if all(count <= wanted[label] and spare[label] > 0 for label, count in group):
            take(position)

    # What is left overshoots. Smallest first, it is taken if that is nearer the share, or a class's only way in.
    still_open = {label for label, short in enumerate(wanted) if short > 0 or absent[label]}
    rest = [
        position
        for position, group in enumerate(groups)
        if position not in taken and any(label in still_open for label, _ in group)
    ]
    for position in sorted(rest, key=lambda position: sum(count for _, count in groups[position])):
        group = groups[position]
        nearer = sum(wanted[label] ** 2 - (wanted[label] - count) ** 2 for label, count in group) > 0
        first = any(absent[label] for label, _ in group)
        if (nearer or first) and all(spare[label] > 0 for label, _ in group):
            take(position)
    return taken
