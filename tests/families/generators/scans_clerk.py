"""Answers a question of `scans` from the texts and geometry of a display list, knowing nothing of the generator."""

import math
import re
from datetime import date
from decimal import Decimal
from itertools import pairwise

MONTHS = ["jan ene", "feb", "mar", "apr abr", "may", "jun", "jul", "aug ago", "sep", "oct", "nov", "dec dic"]


def amount(text):
    return Decimal(re.sub(r"[^\d-]", "", text)) / 100


def day(text):
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    if word := re.search(r"[a-z]{3}", text.lower()):
        month = next(number for number, names in enumerate(MONTHS, 1) if word[0] in names)
        return date(numbers[1], month, numbers[0]).isoformat()
    if numbers[0] > 31:
        return date(*numbers).isoformat()
    assert max(numbers[:2]) > 12, f"{text} can be read in two ways"
    return date(numbers[2], *sorted(numbers[:2])).isoformat()


def only(items):
    (item,) = items
    return item


def best(values, choose):
    return only(name for name, value in values.items() if value == choose(values.values()))


class Clerk:
    def __init__(self, page):
        self.page, self.texts = page, [mark for mark in page["marks"] if mark["kind"] == "text"]

    def marks(self, kind, **having):
        return [m for m in self.page["marks"] if m["kind"] == kind and having.items() <= m.items()]

    def labels(self, pattern):
        return [text for text in self.texts if re.fullmatch(f"({pattern}):?", text["text"])]

    def right_of(self, label):
        return sorted((t for t in self.texts if t["y"] == label["y"] and t["x"] > label["x"]), key=lambda t: t["x"])

    def beside(self, pattern):
        return self.right_of(only(found))[0]["text"] if (found := self.labels(pattern)) else None

    def fact(self, pattern):
        """After a colon, or else beneath its label."""
        found = self.labels(pattern)
        if not found or only(found)["text"].endswith(":"):
            return self.beside(pattern)
        return only(t["text"] for t in self.texts if t["x"] == found[0]["x"] and 0 < t["y"] - found[0]["y"] < 35)

    def answer(self, field, wording):
        quoted = re.findall(r'"(.+?)"', wording)
        if field == "bars_above":
            quoted.append(int(re.search(r"\d+$", wording)[0]))
        return getattr(self, field)(*quoted)

    def supplier(self):
        return max(self.texts, key=lambda text: text["size"])["text"]

    def invoice_number(self):
        return self.fact(r"Invoice no\.|Invoice number|Factura núm\.|Núm\. de factura")

    def issue_date(self):
        return day(self.fact("Invoice date|Issued|Fecha de factura|Emisión"))

    def due_date(self):
        return (printed := self.fact("Due date|Pay by|Vencimiento|Pagar hasta")) and day(printed)

    def purchase_order(self):
        return self.fact("Your order|Purchase order|Su pedido|Orden de compra")

    def column(self, heading):
        head, foot = only(self.labels(heading)), only(self.labels("Subtotal|Suma"))
        return {t["y"]: t["text"] for t in self.texts if t["x"] == head["x"] and head["y"] < t["y"] < foot["y"]}

    def quantity(self, name):
        return int(self.column(r"Qty|Cant\.")[only(self.labels(name))["y"]])

    def tax(self):
        return amount(self.beside("(VAT|IVA|Sales tax) .*%"))

    def total(self):
        prices = self.column("Unit price|Precio")
        net = sum(int(count) * amount(prices[y]) for y, count in self.column(r"Qty|Cant\.").items())
        total = net + amount(self.beside("(Discount|Descuento) .*") or "0") + self.tax()
        assert total == amount(self.beside("Total"))
        return total

    def currency(self):
        sign = re.sub(r"[\d., ]", "", self.beside("Total"))
        return {"€": "EUR", "£": "GBP"}.get(sign, sign)

    def purchase_date(self):
        return day(self.beside("Date|Fecha"))

    def spent(self):
        total = sum(amount(self.right_of(line)[0]["text"]) for line in self.labels(r".*\d x .*"))
        assert total == amount(self.beside("TOTAL"))
        return total

    def line_amount(self, name):
        return amount(self.beside(rf".*\d x {name}"))

    def units_bought(self):
        counts = [re.match(r"(\D*)(\d+)", line["text"]).groups() for line in self.labels(r".*\d x .*")]
        return sum(-int(count) if void else int(count) for void, count in counts)

    def card_digits(self):
        return (printed := self.beside("Paid by card|Pago con tarjeta")) and printed[-4:]

    def entry(self, name):
        label = only(self.labels(re.escape(name)))
        if label["text"].endswith(":"):
            written = self.right_of(label)
        else:
            written = [t for t in self.texts if 0 < t["x"] - label["x"] < 380 and 0 < t["y"] - label["y"] < 60]
        return only([text["text"] for text in written if text["style"] != "struck"] or [None])

    def entered_number(self, name):
        return int(self.entry(name))

    def tick_boxes(self, heading):
        top = only(self.labels(heading))["y"]
        end = min((t["y"] for t in self.texts if t["style"] == "bold" and t["y"] > top), default=math.inf)
        boxes = [box["edges"] for box in self.marks("box")]
        return {self.caption(box): box for box in boxes if box[2] - box[0] < 30 and top < box[1] < end}

    def caption(self, box):
        return only(t["text"] for t in self.texts if 0 < t["x"] - box[2] < 20 and box[1] < t["y"] <= box[3])

    def marked_options(self, heading):
        starts = [line["points"][0] for line in self.marks("line")]
        boxes = self.tick_boxes(heading).items()
        return sorted(name for name, (x0, y0, x1, y1) in boxes if any(x0 < x < x1 and y0 < y < y1 for x, y in starts))

    def marked_option(self, heading):
        return only(self.marked_options(heading))

    def stamp(self):
        return only([stamp["text"] for stamp in self.marks("stamp")] or [None])

    def swatches(self):
        boxes = [box for box in self.marks("box") if box["edges"][2] - box["edges"][0] == 26]
        return {self.caption(box["edges"]): box for box in boxes if box["edges"][3] - box["edges"][1] < 24}

    def shapes(self, series):
        """The far end of each bar, or each point of a line."""
        swatch = self.swatches()[series]
        bars = [box["edges"] for box in self.marks("box", fill=swatch["fill"]) if box != swatch]
        ends = [(x1, (y0 + y1) // 2) if self.is_lying() else ((x0 + x1) // 2, y0) for x0, y0, x1, y1 in bars]
        return ends or [(disc["x"], disc["y"]) for disc in self.marks("disc", fill=swatch["fill"])]

    def is_lying(self):
        return self.labels(r"\d+")[0]["align"] == "centre"

    def series(self, name):
        along, across = ("x", "y") if self.is_lying() else ("y", "x")
        ticks = self.labels(r"\d+")
        names = [t for t in self.texts if t["y"] > 160 and t not in ticks]
        grid = [dict(zip("xy", line["points"][0], strict=True))[along] for line in self.marks("line", width=1)]
        values = {}
        for x, y in self.shapes(name):
            end = {"x": x, "y": y}
            assert end[along] in grid
            label = min(names, key=lambda text: abs(text[across] - end[across]))
            values[label["text"]] = int(only(t["text"] for t in ticks if abs(t[along] - end[along]) < 8))
        return values

    def highest(self, series):
        return best(self.series(series), max)

    def lowest_month(self, series):
        return best(self.series(series), min)

    def bar_value(self, series, name):
        return self.series(series)[name]

    def point_value(self, series, month):
        assert self.labels(month)
        return self.series(series).get(month)

    def difference(self, series, one, other):
        return self.bar_value(series, one) - self.bar_value(series, other)

    def bars_above(self, series, limit):
        assert limit not in self.series(series).values()
        return len([value for value in self.series(series).values() if value > limit])

    def rises(self, series):
        return len([1 for before, after in pairwise(self.series(series).values()) if before < after])

    def spread(self, series):
        return max(self.series(series).values()) - min(self.series(series).values())

    def percent(self, name):
        wedge = only(self.marks("wedge", fill=self.swatches()[name]["fill"]))
        start, end = wedge["degrees"]
        printed = only(
            int(text["text"][:-1])
            for text in self.labels(r"\d+%")
            if start + 4 < math.degrees(math.atan2(text["x"] - wedge["x"], wedge["y"] - text["y"] + 7)) % 360 < end - 4
        )
        assert abs(printed * 3.6 - (end - start)) < 1
        return printed

    def combined_percent(self, one, other):
        return self.percent(one) + self.percent(other)

    def largest_slice(self):
        return best({name: self.percent(name) for name in self.swatches()}, max)
