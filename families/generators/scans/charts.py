"""Bar, line and pie charts. A value is printed or lies on a gridline, and no question has a tie for its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from families.generators.scans.document import Bilingual, Order, Question, Sheet
from families.generators.scans.page import GREY, WHITE, Page

_COLOURS = ("#2457a6", "#e8821e", "#2f9150", "#c62f3e", "#3a3a3a", "#b48ad9")
_GRID = "#9a9a9a"
_LEFT, _RIGHT, _TOP, _BOTTOM, _STEPS = 130, 850, 170, 570, 10
_BRANCHES = ("North|South|East|West|Harbour|Airport|Old Town", "Norte|Sur|Este|Oeste|Puerto|Estación|Bahía")
_MONTHS = ("Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec", "Ene|Feb|Mar|Abr|May|Jun|Jul|Ago|Sep|Oct|Nov|Dic")
_PAIRS = (
    ("Online|In store", "En línea|En tienda"),
    ("Planned|Actual", "Previsto|Real"),
    ("Retail|Trade", "Hogar|Empresa"),
)
_COSTS = (
    "Rent|Wages|Energy|Freight|Insurance|Software|Travel",
    "Alquiler|Nóminas|Energía|Portes|Seguros|Diseño|Viajes",
)
# Round the clock from twelve, in steps of ten degrees: thousandths of the radius. Floats could differ by machine.
_SINES = (0, 174, 342, 500, 643, 766, 866, 940, 985, 1000)


@dataclass(frozen=True, slots=True)
class _Scale:
    lowest: int
    step: int

    def value(self, level: int) -> int:
        return self.lowest + level * self.step


def bar_chart(order: Order) -> Sheet:
    dice, page = order.dice, _titled(order, "Orders by branch|Units sold by branch", "Pedidos por sede|Ventas por sede")
    names = dice.sample(order.words(*_BRANCHES), dice.between(5, 7))
    series = order.words(*dice.pick(_PAIRS))[: dice.between(1, 2)]
    levels = {name: dice.sample(range(1, _STEPS + 1), len(names)) for name in series}
    scale, lying = _Scale(0, dice.pick((20, 25, 50, 75))), dice.chance(35)
    colours = dice.sample(_COLOURS, len(series))
    _legend(page, series, colours)
    _axes(page, scale, lying)
    room = (_BOTTOM - _TOP if lying else _RIGHT - _LEFT) // len(names)
    thickness = room // (len(series) + 1)
    for place, name in enumerate(names):
        middle = (_TOP if lying else _LEFT) + room * place + room // 2
        if lying:
            page.text(_LEFT - 10, middle + 6, name, 18, "right")
        else:
            page.text(middle, _BOTTOM + 30, name, 18, "centre")
        for index, (each, colour) in enumerate(zip(series, colours, strict=True)):
            start, level = middle - thickness * len(series) // 2 + thickness * index, levels[each][place]
            if lying:
                page.box(_LEFT, start, _x(level), start + thickness - 1, colour)
            else:
                page.box(start, _y(level), start + thickness - 1, _BOTTOM, colour)

    asked = dice.pick(series)
    values = {name: scale.value(level) for name, level in zip(names, levels[asked], strict=True)}
    highest = max(values, key=values.__getitem__)
    one, *two = dice.sample([name for name in names if name != highest], 3)
    larger, smaller = sorted(two, key=values.__getitem__, reverse=True)
    limit = scale.value(dice.pick([level for level in range(1, _STEPS + 1) if level not in levels[asked]][:-1]))
    questions: Bilingual = [
        ("highest", "the label of the largest bar", "la etiqueta de la barra mayor", highest),
        ("bar_value", f'the value for "{one}"', f'el valor de "{one}"', values[one]),
        (
            "difference",
            f'"{larger}" minus "{smaller}"',
            f'"{larger}" menos "{smaller}"',
            values[larger] - values[smaller],
        ),
        (
            "bars_above",
            f"how many bars exceed {limit}",
            f"cuántas barras superan {limit}",
            sum(value > limit for value in values.values()),
        ),
    ]
    within = order.say(f'in the series "{asked}", ', f'en la serie "{asked}", ')
    return Sheet(page, [Question(field, within + order.say(en, es), answer) for field, en, es, answer in questions])


def line_chart(order: Order) -> Sheet:
    dice, page = order.dice, _titled(order, "Orders per month|Returns per month", "Pedidos al mes|Devoluciones al mes")
    count = dice.between(6, 8)
    months = order.words(*_MONTHS)[dice.between(0, 12 - count) :][:count]
    series, colours = order.words(*dice.pick(_PAIRS)), dice.sample(_COLOURS, 2)
    scale = _Scale(dice.pick((0, 100, 300)), dice.pick((10, 20, 25)))
    levels = dice.sample(range(1, _STEPS + 1), count)
    # The lines never share a point, which would hide one of them.
    others = [dice.pick([each for each in range(1, _STEPS + 1) if 0 < abs(each - level) < 5]) for level in levels]
    # Only the last month can be missing: a hole in mid-line invites a guess between its neighbours.
    levels = levels[: count - order.gap]
    _legend(page, series, colours)
    _axes(page, scale, lying=False)
    room = (_RIGHT - _LEFT) // count
    xs = [_LEFT + room * place + room // 2 for place in range(count)]
    for x, month in zip(xs, months, strict=True):
        page.line([(x, _BOTTOM), (x, _BOTTOM + 7)], 2)
        page.text(x, _BOTTOM + 30, month, 18, "centre")
    asked = dice.between(0, 1)
    for index, colour in enumerate(colours):
        points = [(x, _y(level)) for x, level in zip(xs, levels if index == asked else others, strict=False)]
        page.line(points, 3, colour)
        for x, y in points:
            page.disc(x, y, 7, colour)

    name, lowest = series[asked], levels.index(min(levels))
    place = count - 1 if order.gap else dice.pick([each for each in range(count) if each != lowest])
    month, value = months[place], None if order.gap else scale.value(levels[place])
    questions: Bilingual = [
        ("point_value", f'the value plotted for "{month}"', f'el valor representado en "{month}"', value),
        (
            "lowest_month",
            "the label of the month with the lowest point",
            "la etiqueta del mes más bajo",
            months[lowest],
        ),
        (
            "rises",
            "how many times the line goes up from one month to the next",
            "cuántas veces sube la línea de un mes al siguiente",
            sum(after > before for before, after in pairwise(levels)),
        ),
        (
            "spread",
            "the highest value plotted minus the lowest",
            "el mayor valor representado menos el menor",
            (max(levels) - min(levels)) * scale.step,
        ),
    ]
    within = order.say(f'in the series "{name}", ', f'en la serie "{name}", ')
    return Sheet(page, [Question(field, within + order.say(en, es), answer) for field, en, es, answer in questions])


def pie_chart(order: Order) -> Sheet:
    dice, page = order.dice, _titled(order, "Costs by kind|Share of spending", "Gastos por tipo|Reparto del gasto")
    names = dice.sample(order.words(*_COSTS), dice.between(4, 6))
    shares = dict(zip(names, _shares(order, len(names)), strict=True))
    colours = dict(zip(names, dice.sample(_COLOURS, len(names)), strict=True))
    (x, legend), y, before = dice.pick(((320, 660), (580, 80))), 370, 0
    for name, share in shares.items():
        start, end = before * 360 // 100, (before + share) * 360 // 100
        page.wedge(x, y, 190, (start, end), colours[name])
        tens = (start + end + 10) // 20
        page.text(x + 228 * _sine(tens) // 1000, y + 7 - 216 * _sine(tens + 9) // 1000, f"{share}%", 21, "centre")
        before += share
    # In another order than the slices, so that the colours have to be matched.
    for place, name in enumerate(dice.shuffled(names)):
        page.box(legend, 260 + place * 42, legend + 26, 282 + place * 42, colours[name])
        page.text(legend + 36, 278 + place * 42, name)

    largest = max(shares, key=shares.__getitem__)
    one, two, three = dice.sample([name for name in names if name != largest], 3)
    questions: Bilingual = [
        ("largest_slice", "the name of the largest slice", "el nombre del sector más grande", largest),
        ("percent", f'the percentage for "{one}"', f'el porcentaje de "{one}"', shares[one]),
        (
            "combined_percent",
            f'the percentages for "{two}" and "{three}" added together',
            f'la suma de los porcentajes de "{two}" y "{three}"',
            shares[two] + shares[three],
        ),
    ]
    return Sheet(page, [Question(field, order.say(en, es), answer) for field, en, es, answer in questions])


def _shares(order: Order, count: int) -> list[int]:
    """All different, and none too thin for its label."""
    while True:
        shares = order.dice.sample(range(7, 36), count - 1)
        if 7 <= (rest := 100 - sum(shares)) <= 45 and rest not in shares:
            return order.dice.shuffled([*shares, rest])


def _sine(tens: int) -> int:
    half, tens = divmod(tens % 36, 18)
    return _SINES[min(tens, 18 - tens)] * (-1 if half else 1)


def _titled(order: Order, english: str, spanish: str) -> Page:
    page = Page(920, 660, is_chart=True)
    if order.dice.chance(40):
        page.box(24, 24, 896, 636, WHITE, GREY)
    centred = order.dice.chance(50)
    x = 460 if centred else 60
    page.text(x, 72, order.any_of(english, spanish), 28, "centre" if centred else "left", "bold")
    page.text(x, 102, order.company(), 17, "centre" if centred else "left")
    return page


def _legend(page: Page, series: Sequence[str], colours: Sequence[str]) -> None:
    for place, (name, colour) in enumerate(zip(series, colours, strict=True)):
        x = 540 + place * 160
        page.box(x, 126, x + 26, 146, colour)
        page.text(x + 36, 143, name, 18)


def _axes(page: Page, scale: _Scale, lying: bool) -> None:
    for level in range(_STEPS + 1):
        if lying:
            page.line([(_x(level), _TOP), (_x(level), _BOTTOM)], ink=_GRID)
            page.text(_x(level), _BOTTOM + 30, str(scale.value(level)), 17, "centre")
        else:
            page.line([(_LEFT, _y(level)), (_RIGHT, _y(level))], ink=_GRID)
            page.text(_LEFT - 10, _y(level) + 6, str(scale.value(level)), 17, "right")
    page.line([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)], 2)


def _x(level: int) -> int:
    return _LEFT + (_RIGHT - _LEFT) * level // _STEPS


def _y(level: int) -> int:
    return _BOTTOM - (_BOTTOM - _TOP) * level // _STEPS
