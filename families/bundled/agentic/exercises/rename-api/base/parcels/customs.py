from . import rates


class Duty:
    def __init__(self, percent):
        self.percent = percent

    def calc(self, value):
        return value * self.percent // 100


def landed_cost(value, weight, duty):
    return value + duty.calc(value) + rates.calc(w=weight, zone="world")
