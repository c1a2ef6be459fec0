from vendor import boxes

from .rates import calc as rate


def basket_cost(weights, zone):
    """All items travel in one box."""
    return rate(w=sum(weights) + boxes.calc(len(weights)), zone=zone)
