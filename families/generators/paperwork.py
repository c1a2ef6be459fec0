"""Money, dates and invented companies, as the offices of five countries write them. Money is in whole cents."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import TypeVar

from families.generators.dice import Dice

_Item = TypeVar("_Item")
_UNACCENTED = str.maketrans("áéíóúñÁÉÍÓÚÑ", "aeiounAEIOUN")


def choices(text: str) -> tuple[str, ...]:
    """Word lists are written as one text, with bars between the entries."""
    return tuple(text.split("|"))


def unaccented(text: str) -> str:
    return text.translate(_UNACCENTED)


@dataclass(frozen=True, slots=True)
class Country:
    name: str
    language: str
    currency: str
    symbol: str
    legal_forms: tuple[str, ...]
    towns: tuple[str, ...]
    tax: str
    rates: tuple[int, ...]
    """In hundredths of a percent, the standard one first."""
    price_scale: int = 1


BRITAIN = Country("United Kingdom", "en", "GBP", "£", (" Ltd", " Limited"), ("Leeds", "Derby"), "VAT", (2000, 500))
IRELAND = Country("Ireland", "en", "EUR", "€", (" Ltd", " DAC"), ("Cork", "Galway", "Sligo"), "VAT", (2300, 1350))
USA = Country("USA", "en", "USD", "$", (" LLC", ", Inc."), ("Dayton, OH", "Akron, OH"), "Sales tax", (675,))
SPAIN = Country("España", "es", "EUR", "€", (", S.L.", ", S.A."), ("Burgos", "Murcia", "Gijón"), "IVA", (2100, 1000))
MEXICO = Country("México", "es", "MXN", "$", (", S.A. de C.V.",), ("Puebla", "Querétaro"), "IVA", (1600,), 18)
COUNTRIES = {"en": (BRITAIN, BRITAIN, IRELAND, USA, USA), "es": (SPAIN, SPAIN, MEXICO)}

_MONTHS = {
    "en": choices("January|February|March|April|May|June|July|August|September|October|November|December"),
    "es": choices("enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre"),
}
_STEM_STARTS = {
    "en": choices("Brindle|Quill|Tarn|Osier|Fallow|Wicker|Cinder|Marl|Sedge|Plover|Gorse|Teasel|Rush|Umber|Sorrel"),
    "es": choices("Valde|Monte|Torre|Fuente|Sierra|Campo|Puente|Vega|Loma|Cerro|Prado|Soto|Cala|Isla|Roca"),
}
_STEM_ENDS = {
    "en": choices("moor|haven|gate|mere|holt|quay|combe|fold|reach|spire"),
    "es": choices("bruma|lumbre|cierzo|nácar|sauce|junco|faro|duna|cobre|brezo"),
}
_BUSINESSES = {
    "en": choices("Hotels|Logistics|Dental|Foods|Engineering|Labs|Motors|Textiles|Studios|Travel|Plastics|Brewing"),
    "es": choices("Hoteles|Logística|Clínica|Conservas|Ingeniería|Talleres|Textiles|Viajes|Envases|Bodegas|Muebles"),
}
_STREETS = {
    "en": choices("{} Foundry Road|{} Canal Street|{} Orchard Way|{} Station Approach|{} Kiln Lane"),
    "es": choices("Calle del Molino, {}|Avenida de la Industria, {}|Camino del Puerto, {}|Calle Fundición, {}"),
}


@dataclass(frozen=True, slots=True)
class Company:
    stem: str
    """The invented word that tells it from every other company of its case."""
    short_name: str
    name: str
    address: str

    @property
    def domain(self) -> str:
        return f"{unaccented(self.stem).lower()}.example"


def companies(dice: Dice, country: Country, businesses: Sequence[str | None]) -> list[Company]:
    """One for each line of business, where None is any. No two names are alike."""
    language = country.language
    made = []
    for start, named in zip(dice.sample(_STEM_STARTS[language], len(businesses)), businesses, strict=True):
        stem, business = start + dice.pick(_STEM_ENDS[language]), named or dice.pick(_BUSINESSES[language])
        short = f"{stem} {business}" if language == "en" else f"{business} {stem}"
        street = dice.pick(_STREETS[language]).format(dice.between(2, 140))
        address = f"{street}, {dice.pick(country.towns)}, {country.name}"
        made.append(Company(stem, short, short + dice.pick(country.legal_forms), address))
    return made


@dataclass(frozen=True, slots=True)
class Notation:
    """How one document writes its figures. Amounts always have two decimals, which settles what a point means."""

    country: Country
    thousands: str
    point: str
    date_form: str

    def amount(self, cents: int) -> str:
        whole, part = divmod(abs(cents), 100)
        minus = "-" if cents < 0 else ""
        return f"{minus}{f'{whole:,}'.replace(',', self.thousands)}{self.point}{part:02}"

    def money(self, cents: int, sign: str = "") -> str:
        """With the country's own symbol, or the code of a currency."""
        sign = sign or self.country.symbol
        if self.point == "," or sign.isalpha():
            return f"{self.amount(cents)} {sign}"
        minus = "-" if cents < 0 else ""
        return f"{minus}{sign}{self.amount(abs(cents))}"

    def figure(self, hundredths: int) -> str:
        whole, part = divmod(hundredths, 100)
        return f"{whole}{self.point}{part:02}".rstrip("0") if part else str(whole)

    def percent(self, hundredths: int) -> str:
        return self.figure(hundredths) + (" %" if self.country is SPAIN else "%")

    def day(self, day: date) -> str:
        month = _MONTHS[self.country.language][day.month - 1]
        return self.date_form.format(d=day.day, m=day.month, y=day.year, month=month, mon=month[:3])


def notation(dice: Dice, country: Country, *, in_words: bool = False) -> Notation:
    if country is USA:
        words, figures = "{month} {d}, {y}", ["{m:02}/{d:02}/{y}", "{m}/{d}/{y}", "{mon} {d}, {y}"]
    else:
        words = "{d} {month} {y}" if country.language == "en" else "{d} de {month} de {y}"
        figures = ["{d:02}/{m:02}/{y}", "{d:02}.{m:02}.{y}", "{d:02}-{mon}-{y}"]
    form = words if in_words else dice.pick([*figures, figures[0], "{y}-{m:02}-{d:02}"])
    return Notation(country, ".", ",", form) if country is SPAIN else Notation(country, ",", ".", form)


def decimal(hundredths: int) -> Decimal:
    # From text, because arithmetic on a Decimal depends on the thread's context.
    return Decimal(f"{hundredths}e-2")


def share(cents: int, hundredths_of_a_percent: int) -> int:
    """Half a cent rounds up."""
    return (cents * hundredths_of_a_percent + 5000) // 10_000


def weekday_after(day: date, days: int) -> date:
    later = day + timedelta(days)
    return later + timedelta(7 - later.weekday() if later.weekday() > 4 else 0)


def some_day(dice: Dice) -> date:
    return weekday_after(date(2025, 2, 1), dice.between(0, 660))


def in_turn(number: int, recipes: Sequence[_Item]) -> tuple[str, _Item]:
    """A case's language and recipe. With ten recipes, any twenty cases in a row have each in both languages."""
    lap, place = divmod(number - 1, len(recipes))
    return ("en", "es")[(lap + place) % 2], recipes[place]


def aligned(rows: Sequence[Sequence[str]], left: Collection[int], gap: str = "  ") -> list[str]:
    """Columns in fixed width. Those not named in `left` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        gap.join(
            cell.ljust(widths[at]) if at in left else cell.rjust(widths[at]) for at, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]


def delimited(rows: Sequence[Sequence[str]], written: Notation) -> list[str]:
    mark = ";" if written.point == "," else ","
    return [mark.join(f'"{cell}"' if mark in cell else cell for cell in row) for row in rows]


def misread(dice: Dice, amount: str) -> str:
    """A scanner's O for a zero. It can stand for nothing else, so no value is lost."""
    return amount[0] + amount[1:].replace("0", "O", 1) if amount and dice.chance(35) else amount
