"""The task, and what ledgers and banks print. Each phrase is in English and in Spanish, with bars between variants."""

from families.generators.dice import Dice
from families.generators.paperwork import choices

TASK = {
    "en": """\
Reconcile the bank lines of {owner} with its ledger of open invoices and credit notes (which count as negative), by \
these rules.
1. Ignore money going out, interest, transfers between our own accounts, and any payment that was later returned.
2. If a line says that a bank charge was deducted from it, the customer has paid the amount received plus that charge.
3. A payment that quotes numbers in the ledger, with or without their prefix, goes to those documents, whoever sent it \
and even if it is too little or too much. But if payments of an earlier date have settled them in full, it is a \
duplicate and is not applied.
4. A payment that quotes no number in the ledger (it may be mistyped) goes to the one or more documents of that same \
payer whose open amounts add up to it exactly, leaving aside those that other payments quote. If there are none, it is \
unknown and is not applied.
Give:
- matches: each payment applied, with the code of its bank line (line) and the numbers of its invoices and credit \
notes, written as in the ledger (invoices).
- duplicates, unknown: the codes of those bank lines.
- balances: each document that does not end at zero, wholly unpaid ones too, with its number (invoice) and what \
is still owed (amount), negative if overpaid.
- fees: the sum of the charges under rule 2, or 0.
A list with nothing in it is []. Dates in figures that end in the year have the {first} first.""",
    "es": """\
Concilia los movimientos bancarios de {owner} con su lista de facturas y notas de crédito pendientes (estas \
últimas restan), según las reglas siguientes.
1. Ignora las salidas de dinero, los intereses, los traspasos entre cuentas propias y los cobros devueltos después.
2. Si un movimiento indica que se le descontó una comisión, el cliente ha pagado lo recibido más esa comisión.
3. Un cobro que cita números de la lista, con o sin prefijo, se aplica a esos documentos, lo envíe quien lo envíe y \
aunque falte o sobre dinero. Pero si otros cobros de fecha anterior ya los saldaron por completo, es un duplicado y no \
se aplica.
4. Un cobro que no cita ningún número de la lista (puede venir mal escrito) se aplica al documento o documentos de ese \
mismo pagador cuyos importes pendientes sumen exactamente lo pagado, sin contar los que citen otros cobros. Si no los \
hay, queda sin identificar y no se aplica.
Indica:
- matches: cada cobro aplicado, con el código de su movimiento (line) y los números de sus facturas y notas de \
crédito, escritos como en la lista (invoices).
- duplicates, unknown: los códigos de los movimientos duplicados y de los que quedan sin identificar.
- balances: cada documento que no queda a cero, haya recibido cobros o no, con su número (invoice) y lo que falta \
por cobrar (amount), en negativo si se pagó de más.
- fees: la suma de las comisiones de la regla 2, o 0.
Una lista vacía es []. Las fechas en cifras que acaban en el año empiezan por el día.""",
}

_PHRASES = {
    "ledger": ("=== Ledger ===", "=== Documentos pendientes ==="),
    "bank": ("=== Bank ===", "=== Banco ==="),
    # The ledger.
    "ledger_title": (
        "Open items at {}|Receivables outstanding on {}",
        "Partidas abiertas a {}|Cuentas por cobrar a {}",
    ),
    "number": ("Document|Number", "Documento|Número"),
    "customer": ("Customer|Account", "Cliente|Razón social"),
    "date": ("Date", "Fecha"),
    "amount": ("Amount", "Importe"),
    "received": ("Already paid|Received so far", "Ya cobrado|Cobrado a cuenta"),
    "subtotal": ("Customer total", "Total del cliente"),
    "invoice": ("invoice", "factura"),
    "credit": ("credit note", "nota de crédito"),
    "note_opening": (
        "From: sales@{}\nSubject: Who still owes us\n\nThe system is down, so here is what was open on {}.",
        "De: ventas@{}\nAsunto: Pendiente de cobro\n\nEl sistema no funciona; esto es lo que había pendiente el {}.",
    ),
    "note_item": ("{} {} of {}, for {}", "la {} {}, del {}, por {}"),
    "note_received": (" (of which {} is already paid)", " (ya pagaron {} a cuenta)"),
    "note_customer": ("{} has {}.|For {} we have {}.", "{} tiene pendiente {}.|De {} nos consta {}."),
    "and": ("; and ", "; y "),
    "sales": ("Sales Office", "Departamento Comercial"),
    # The statement.
    "statement": ("Account statement|Business account activity", "Extracto de cuenta|Movimientos de la cuenta"),
    "code": ("Code|Line", "Código|Mov."),
    "details": ("Details|Description", "Concepto|Descripción"),
    "out": ("Paid out|Withdrawals", "Cargos"),
    "in": ("Paid in|Deposits", "Abonos"),
    "balance": ("Balance", "Saldo"),
    "opening": ("Opening balance", "Saldo inicial"),
    "closing": ("Closing balance", "Saldo final"),
    "newest": ("Recent activity (newest first)  [Filter] [Export]", "Últimos movimientos  [Filtrar] [Exportar]"),
    "credit_mark": ("CR", "H"),
    "debit_mark": ("DR", "D"),
    "marks": ("CR = money in, DR = money out", "H = haber (entrada), D = debe (salida)"),
    "page": ("continued overleaf", "continúa al dorso"),
    "swift": (
        "MT940 file. In field 61, C is money in, D is money out, and the line's code follows the two slashes.",
        "Archivo MT940. En el campo 61, C es una entrada, D una salida, y el código sigue a las dos barras.",
    ),
    "ofx": ("OFX download. FITID is the line's code.", "Descarga OFX. FITID es el código del movimiento."),
    "alerts": ("Text alerts from the bank, each with its code:", "Avisos del banco por SMS, cada uno con su código:"),
    "alert_in": (
        '[{id}] On {day} you received {money}: "{text}".|[{id}] {money} was paid into your account on {day}: "{text}".',
        "[{id}] El {day} ha recibido {money}: «{text}».|[{id}] Ingreso de {money} en su cuenta el {day}: «{text}».",
    ),
    "alert_out": (
        '[{id}] On {day}, {money} left your account: "{text}".',
        "[{id}] Cargo de {money} el {day}: «{text}».",
    ),
    # What a line says.
    "transfer": ("TRANSFER FROM {}|{}|PAYMENT FROM {}|TFR {}", "TRANSFERENCIA DE {}|{}|TRANSF. {}|ORDENANTE {}"),
    "reference": ("REF {}|{}|PAYING {}|FOR {}", "REF {}|FRA. {}|PAGO {}|S/FRA {}"),
    "no_reference": ("|PAYMENT|THANK YOU|SUPPLIER RUN", "|PAGO|PAGO PROVEEDORES|SIN CONCEPTO"),
    "joint": (" + | AND | ", " + | Y | "),
    "less": (" LESS ", " MENOS "),
    "fee": ("LESS BANK CHARGE {}|CHARGE OF {} DEDUCTED", "MENOS COMISION {}|COMISION DE {} DESCONTADA"),
    "return": ("RETURN OF PAYMENT {}|PAYMENT {} RETURNED UNPAID", "DEVOLUCION DEL COBRO {}|COBRO {} DEVUELTO"),
    "rent": ("OFFICE RENT|WAREHOUSE RENT", "ALQUILER OFICINA|ALQUILER ALMACEN"),
    "power": ("ELECTRICITY BILL|PHONE AND INTERNET", "RECIBO DE LUZ|TELEFONO E INTERNET"),
    "account_fee": ("MONTHLY ACCOUNT FEE", "COMISION DE MANTENIMIENTO"),
    "payroll": ("PAYROLL", "PAGO DE NOMINA"),
    "interest": ("INTEREST EARNED", "INTERESES A SU FAVOR"),
    "savings": ("FROM OWN SAVINGS ACCOUNT", "TRASPASO DESDE CUENTA PROPIA"),
}


class Phrases:
    def __init__(self, dice: Dice, language: str) -> None:
        self._dice = dice
        self._language = language

    def __call__(self, key: str, *values: object, **named: object) -> str:
        return self._dice.pick(choices(_PHRASES[key][self._language == "es"])).format(*values, **named)
