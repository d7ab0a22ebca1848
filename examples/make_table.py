"""Prints a small table of made-up house prices, the same on every run."""

import csv
import random
import sys


def house(draw: random.Random) -> dict[str, float]:
    area = max(35, round(draw.gauss(120, 35)))
    bedrooms = max(1, round(area / 38 + draw.gauss(0, 0.6)))
    bathrooms = max(1, round(bedrooms / 2 + draw.gauss(0, 0.5)))
    age = draw.randint(0, 90)
    km_to_centre = round(draw.uniform(0.5, 25), 1)
    garden = max(0, round(18 * km_to_centre + draw.gauss(0, 90)))
    price = 90_000 + 2_100 * area + 9_000 * bathrooms - 650 * age - 4_200 * km_to_centre
    price += 60 * garden + draw.gauss(0, 28_000)
    return {
        "area": area,
        "bedrooms": bedrooms,
        "bathrooms": bathrooms,
        "age": age,
        "km_to_centre": km_to_centre,
        "garden": garden,
        "house_number": draw.randint(1, 200),  # Has no effect on the price.
        "price": round(price / 100) * 100,
    }


def main() -> None:
    draw = random.Random(1)
    houses = [house(draw) for _ in range(200)]
    writer = csv.DictWriter(sys.stdout, houses[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(houses)


if __name__ == "__main__":
    main()
