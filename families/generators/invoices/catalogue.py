"""What suppliers sell, at about what price in cents, and how much of it a small company buys at once."""

from dataclasses import dataclass

from families.generators.paperwork import choices


@dataclass(frozen=True, slots=True)
class Item:
    english: str
    spanish: str
    price: int
    most: int
    by_the_hour: bool = False


@dataclass(frozen=True, slots=True)
class Trade:
    english: str
    spanish: str
    standard: tuple[Item, ...]
    reduced: tuple[Item, ...] = ()
    """Taxed at the lower rate. That differs by country, so the two names are not always of one thing."""

    def businesses(self, language: str) -> tuple[str, ...]:
        return choices(self.english if language == "en" else self.spanish)


OFFICE = Trade(
    "Stationery|Supplies",
    "Papelería|Suministros",
    (
        Item("Copy paper, box", "Caja de papel A4", 2450, 40),
        Item("Toner cartridge, black", "Tóner negro", 7900, 8),
        Item("Ring binder", "Archivador de palanca", 340, 60),
        Item("Desk lamp", "Lámpara de escritorio", 3600, 10),
        Item("Office chair", "Silla de oficina", 18900, 8),
        Item("Whiteboard", "Pizarra blanca", 8400, 4),
        Item("Window envelopes, box", "Caja de sobres con ventana", 1750, 20),
        Item("Paper shredder", "Destructora de papel", 14500, 3),
    ),
)
PARTS = Trade(
    "Components|Industrial",
    "Recambios|Rodamientos",
    (
        Item("Ball bearing", "Rodamiento de bolas", 1280, 80),
        Item("Drive belt", "Correa de transmisión", 2300, 24),
        Item("Hex bolts M8, box", "Caja de tornillos M8", 1490, 30),
        Item("Hydraulic hose", "Manguera hidráulica", 4700, 12),
        Item("Pressure gauge", "Manómetro", 3150, 10),
        Item("Solenoid valve", "Electroválvula", 9600, 9),
        Item("Gear motor", "Motorreductor", 41_000, 4),
        Item("Air filter", "Filtro de aire", 1850, 36),
    ),
)
CATERING = Trade(
    "Wholesale|Provisions",
    "Distribuciones|Almacenes",
    (
        Item("Paper napkins, case", "Caja de servilletas", 1900, 12),
        Item("Dishwasher detergent", "Detergente lavavajillas", 2750, 8),
        Item("Takeaway cups, case", "Caja de vasos de cartón", 3400, 10),
        Item("Frying pan", "Sartén de acero", 3900, 5),
        Item("Foil roll", "Rollo de papel de aluminio", 850, 20),
        Item("Cotton apron", "Delantal de algodón", 1150, 12),
        Item("Chopping board", "Tabla de corte", 1600, 6),
    ),
    (
        Item("Pastries, tray", "Bandeja de bollería", 1800, 10),
        Item("Charcoal, sack", "Café en grano, bolsa", 1550, 12),
    ),
)
GARDEN = Trade(
    "Nurseries|Gardens",
    "Viveros|Jardinería",
    (
        Item("Pruning shears", "Tijeras de podar", 2400, 6),
        Item("Garden hose", "Manguera de riego", 3300, 5),
        Item("Clay planter", "Maceta de barro", 1450, 24),
        Item("Wheelbarrow", "Carretilla", 7800, 3),
        Item("Watering timer", "Programador de riego", 4400, 6),
        Item("Work gloves, pair", "Par de guantes de trabajo", 520, 30),
        Item("Teak bench", "Banco de teca", 23_000, 3),
    ),
    (Item("Lavender plant", "Planta de lavanda", 480, 60), Item("Firewood, sack", "Saco de abono", 1100, 25)),
)
BUILDING = Trade(
    "Contractors|Refurbishment",
    "Reformas|Construcciones",
    (
        Item("Plasterboard sheet", "Placa de yeso laminado", 1300, 120),
        Item("Fire door", "Puerta cortafuegos", 31_000, 6),
        Item("Scaffold hire, week", "Semana de alquiler de andamio", 26_000, 5),
        Item("Floor tiles, box", "Caja de baldosas", 2900, 70),
        Item("Wall paint, drum", "Bidón de pintura", 6800, 14),
        Item("Ceiling light", "Luminaria de techo", 4200, 30),
        Item("Window frame", "Marco de ventana", 19_500, 9),
    ),
    (
        Item("Insulation fitting, hours", "Horas de albañilería", 3800, 60, True),
        Item("Heating installation, hours", "Horas de fontanería", 4500, 40, True),
    ),
)
COMPUTING = Trade(
    "Systems|Digital",
    "Informática|Sistemas",
    (
        Item("Remote support, hours", "Horas de soporte remoto", 6000, 24, True),
        Item("Web development, hours", "Horas de desarrollo web", 7500, 50, True),
        Item("Data migration, hours", "Horas de migración de datos", 8000, 16, True),
        Item("Antivirus subscription", "Licencia de antivirus", 3200, 40),
        Item("Server hosting, month", "Mes de alojamiento web", 11_000, 12),
        Item("Network switch", "Conmutador de red", 21_500, 4),
        Item("Docking station", "Base de conexión USB", 13_500, 10),
    ),
)

MIXED_RATE_TRADES = (CATERING, GARDEN)
SHIPPING_TRADES = (OFFICE, PARTS, CATERING, GARDEN)
TRADES = (*SHIPPING_TRADES, BUILDING, COMPUTING)
