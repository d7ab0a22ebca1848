"""Prints a small table of made-up house sales: make_table.py [SEED]. A seed gives the same rows."""

import csv
import datetime
import math
import random
import sys

DISTRICTS = {"centre": 1.25, "docks": 0.85, "hill": 1.15, "north": 0.95, "river": 1.05, "west": 0.9}
AREAS = {"flat": 65, "house": 140, "loft": 95}


def house(draw: random.Random) -> dict[str, object]:
    kind = draw.choices(list(AREAS), [5, 4, 1])[0]
    district = draw.choice(list(DISTRICTS))
    area = round(AREAS[kind] * draw.lognormvariate(0, 0.25))
    age = draw.randint(0, 120)
    garden = round(draw.expovariate(1 / 200)) if kind == "house" else 0
    day = draw.randrange(730)
    price = 7_000 * area**0.8 * DISTRICTS[district] * math.exp(garden / 4_000 + day / 7_000)
    price *= 1 + ((age - 60) / 110) ** 2  # The new and the old cost more.
    return {
        "sold": datetime.date(2023, 1, 1) + datetime.timedelta(day),
        "kind": kind,
        "district": district,
        "area": area,
        "rooms": max(1, round(area / 30 + draw.gauss(0, 0.6))),
        "age": age,
        "garden": "" if draw.random() < 0.03 else garden,
        "price": round(price * draw.lognormvariate(0, 0.06) / 100) * 100,
    }


def main(seed: str = "1") -> None:
    draw = random.Random(int(seed))
    houses = [{"id": f"H{seed}-{number}", **house(draw)} for number in range(1, 401)]
    writer = csv.DictWriter(sys.stdout, houses[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(houses)


if __name__ == "__main__":
    main(*sys.argv[1:])
