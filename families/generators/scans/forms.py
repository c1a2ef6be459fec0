"""Forms filled in by pen: blanks, a corrected number, tick boxes and a stamp."""

from dataclasses import dataclass

from families.generators.scans.document import Order, Question, Sheet
from families.generators.scans.page import BLACK, GREY, PALE, PEN, Page


@dataclass(frozen=True, slots=True)
class _Form:
    """Each part is in English and in Spanish. A group of boxes starts with its heading."""

    title: tuple[str, str]
    codes: tuple[str, str]
    numbers: tuple[str, str]
    choose_one: tuple[str, str]
    choose_any: tuple[str, str]


_FORMS = (
    _Form(
        ("Repair request", "Solicitud de reparación"),
        ("Asset tag|Serial number|Cost centre|Warranty ref.", "Etiqueta|Número de serie|Centro de coste|Garantía"),
        ("Hours in use|Spending limit", "Horas de uso|Límite de gasto"),
        ("Priority|Low|Normal|High|Emergency", "Prioridad|Baja|Normal|Alta|Emergencia"),
        (
            "Symptoms|Noise|Leak|Overheating|No power|Vibration|Smoke",
            "Síntomas|Ruido|Fuga|Calor|Sin corriente|Vibración|Humo",
        ),
    ),
    _Form(
        ("Goods received note", "Parte de recepción"),
        ("Delivery note|Batch|Seal number|Storage bay", "Albarán|Lote|Precinto|Ubicación"),
        ("Cartons counted|Gross weight (kg)", "Cajas contadas|Peso bruto (kg)"),
        ("Arrived by|Van|Lorry|Rail|Courier", "Transporte|Furgoneta|Camión|Tren|Mensajería"),
        (
            "Checks made|Labels|Temperature|Packaging|Expiry|Weight|Papers",
            "Controles|Etiquetas|Temperatura|Embalaje|Caducidad|Pesaje|Documentos",
        ),
    ),
    _Form(
        ("Event booking form", "Reserva de sala"),
        ("Account|Project code|Voucher|Parking permit", "Cuenta|Proyecto|Cupón|Pase de garaje"),
        ("Guests|Length (minutes)", "Asistentes|Duración (minutos)"),
        ("Seating|Theatre|Classroom|Banquet|Standing", "Montaje|Teatro|Escuela|Banquete|Cóctel"),
        (
            "Extras|Projector|Coffee|Lunch|Microphone|Cloakroom|Recording",
            "Extras|Proyector|Café|Almuerzo|Micrófono|Guardarropa|Grabación",
        ),
    ),
)


def form(order: Order) -> Sheet:
    dice, page = order.dice, Page(940, 1180)
    kind = dice.pick(_FORMS)
    if dice.chance(50):
        page.box(50, 50, 890, 150, PALE)
    page.text(70, 100, order.say(*kind.title), 34, style="bold")
    page.text(70, 134, order.company(), 19)
    page.text(870, 100, order.say("Form ", "Modelo ") + order.code("F"), 17, "right")

    codes, numbers = order.words(*kind.codes), order.words(*kind.numbers)
    blank, filled, *_ = dice.shuffled(codes)
    entries = {label: [order.code(dice.pick(("AX", "TR", "MK", "HN", "PW")))] for label in codes}
    entries[blank] = []
    corrected, untouched = dice.shuffled(numbers)
    wrong, right, other = dice.sample(range(24, 480), 3)
    entries |= {corrected: [str(wrong), str(right)], untouched: [str(other)]}
    y = _draw_entries(page, order, entries)

    (one, *single), (many, *several) = order.words(*kind.choose_one), order.words(*kind.choose_any)
    choice, choices = dice.pick(single), dice.sample(several, dice.between(1, 4))
    look = (dice.chance(50), dice.chance(50))
    y = _draw_boxes(page, y, one, single, [choice], *look)
    y = _draw_boxes(page, y, many, dice.shuffled(several), choices, *look)

    page.box(70, y, 870, y + 180, ink=GREY)
    page.text(84, y + 28, order.say("For office use", "Uso interno"), 17)
    page.height = y + 240
    stamp = order.any_of("APPROVED|REJECTED|ON HOLD|FILED", "APROBADO|DENEGADO|EN ESPERA|ARCHIVADO")
    if is_stamped := not order.gap or dice.chance(60):
        page.stamp(dice.between(400, 700), y + 90, stamp, dice)

    asked, counted = blank if order.gap else filled, corrected if dice.chance(75) else untouched
    questions = [
        Question(
            "entry",
            order.say(f'what is written in the field "{asked}"', f'lo escrito en el campo "{asked}"'),
            None if order.gap else entries[filled][0],
        ),
        Question(
            "entered_number",
            order.say(f'the number finally entered for "{counted}"', f'el número válido del campo "{counted}"'),
            int(entries[counted][-1]),
        ),
        Question(
            "marked_option", order.say(f'the option marked under "{one}"', f'la opción marcada en "{one}"'), choice
        ),
        Question(
            "marked_options",
            order.say(f'every option marked under "{many}"', f'todas las opciones marcadas en "{many}"'),
            choices,
        ),
        Question(
            "stamp", order.say("the text of the rubber stamp", "el texto del sello"), stamp if is_stamped else None
        ),
    ]
    return Sheet(page, questions)


def _draw_entries(page: Page, order: Order, entries: dict[str, list[str]]) -> int:
    dice, boxed = order.dice, order.dice.chance(50)
    for place, label in enumerate(dice.shuffled(list(entries))):
        if boxed:
            x, y = 70 + place % 2 * 410, 250 + place // 2 * 100
            page.text(x, y - 44, label, 18)
            page.box(x, y - 34, x + 380, y + 14, ink=GREY)
        else:
            x, y = 320, 210 + place * 52
            page.text(70, y, f"{label}:")
            page.line([(x, y + 9), (760, y + 9)], ink=GREY)
        x += dice.between(14, 50)
        for index, value in enumerate(entries[label], 1):
            page.text(x, y, value, 25, style="pen" if index == len(entries[label]) else "struck", ink=PEN)
            x += 90
    return 530


def _draw_boxes(
    page: Page, y: int, heading: str, options: list[str], marked: list[str], wide: bool, cross: bool
) -> int:
    page.text(70, y, heading, 21, style="bold")
    columns = 3 if wide else 2
    for place, option in enumerate(options):
        x, top = 74 + place % columns * (780 // columns), y + 20 + place // columns * 42
        page.box(x, top, x + 24, top + 24, ink=BLACK)
        page.text(x + 38, top + 20, option)
        if option in marked and cross:
            page.line([(x + 3, top + 2), (x + 22, top + 23)], 3, PEN)
            page.line([(x + 23, top + 1), (x + 2, top + 22)], 3, PEN)
        elif option in marked:
            page.line([(x + 4, top + 11), (x + 10, top + 20), (x + 27, top - 4)], 4, PEN)
    return y + 66 + -(-len(options) // columns) * 42
