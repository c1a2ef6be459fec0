import math

ZONES = {"home": (450, 100), "europe": (900, 200), "world": (1500, 450)}


def calc(w, zone, express=False):
    """The cost in cents. Each started kilogram counts."""
    if w <= 0:
        raise ValueError("the weight must be positive")
    base, per_kg = ZONES[zone]
    return (base + per_kg * math.ceil(w)) * (2 if express else 1)


def letter(zone):
    return calc(0.1, zone)
