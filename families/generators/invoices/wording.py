"""The task, and what suppliers write. Each phrase is in English and in Spanish, with bars between its variants."""

from dataclasses import dataclass

from families.generators.dice import Dice
from families.generators.paperwork import choices

TASK = {
    "en": """\
You keep the purchase ledger of {customer} and must enter the one invoice or credit note that is in force below. \
An invoice that has been replaced does not count, and a later message from the supplier overrides the invoice.
- document_type: "invoice" (also for a receipt) or "credit_note".
- supplier: the name of the company that issued it.
- number: the document's own number, exactly as printed.
- issue_date, due_date: as YYYY-MM-DD. If payment is due in so many days, count calendar days from the issue date. \
In the material, dates in figures that end in the year have the day first, or the month first if the supplier is in \
the USA.
- purchase_order: our order number, exactly as printed.
- currency: the ISO code of the currency billed. All amounts are in it.
- lines: each item billed, with its code, the quantity billed and its amount before tax, after any discount on that \
line alone. Delivery charges, overall discounts and items of which none was supplied are not lines.
- net_total: the amount before tax, with delivery charges and after overall discounts.
- tax_total: the tax at all rates together.
- amount_due: this document's total with tax, less anything already paid or retained. Leave out earlier balances and \
early-payment offers.
In a credit note every amount, amount_due too, is negative and quantities are positive. Give null for a due date or \
an order number that the material does not supply.""",
    "es": """\
Llevas el registro de compras de {customer} y debes anotar la única factura o nota de crédito vigente de lo que \
sigue. Una factura sustituida no cuenta, y un mensaje posterior del proveedor prevalece sobre la factura.
- document_type: "invoice" (factura o tique) o "credit_note" (abono o nota de crédito).
- supplier: el nombre de la empresa emisora.
- number: el número del propio documento, tal como aparece.
- issue_date, due_date: emisión y vencimiento, como AAAA-MM-DD. Si el plazo viene en días, cuenta días naturales \
desde la emisión. En los documentos, las fechas en cifras que acaban en el año empiezan por el día.
- purchase_order: nuestro número de pedido, tal como aparece.
- currency: el código ISO de la moneda en que se factura. Todos los importes van en ella.
- lines: cada artículo facturado, con su código (code), la cantidad facturada (quantity) y su importe (amount) sin \
impuestos, restado el descuento propio de esa línea. No son líneas los gastos de envío, los descuentos globales ni los \
artículos de los que no se entregó nada.
- net_total: el importe sin impuestos, con los gastos de envío y restados los descuentos globales.
- tax_total: la suma del impuesto de todos los tipos.
- amount_due: el total de este documento con impuestos, menos lo ya pagado o retenido. No cuentes saldos anteriores \
ni ofertas por pronto pago.
En un abono todos los importes, también amount_due, son negativos, y las cantidades, positivas. Pon null si no consta \
el vencimiento o el número de pedido.""",
}

_PHRASES = {
    # Labels.
    "invoice": ("Invoice|Sales invoice", "Factura|Factura de venta"),
    "credit": ("Credit note|Credit memo", "Factura de abono|Nota de crédito"),
    "receipt": ("Trade counter receipt|Sales receipt", "Tique de venta|Venta en mostrador"),
    "number": ("Document no.|Number|Our doc. no.", "Número|N.º de documento|Serie y número"),
    "issued": ("Issued|Issue date|Document date", "Fecha de emisión|Fecha de expedición"),
    "due": ("Due date|Pay by|Payment due", "Vencimiento|Fecha límite de pago"),
    "terms": ("Terms|Payment terms", "Condiciones de pago|Plazo de pago"),
    "days": ("Net {} days|{} days from issue", "{} días desde la emisión|{} días fecha factura"),
    "order": ("Your order|Purchase order|Customer PO", "Su pedido|Orden de compra|Pedido del cliente"),
    "no_order": ("not given|n/a|by telephone", "no consta|sin número|telefónico"),
    "quote": ("Our quotation|Delivery note|Customer account", "Presupuesto|Nota de entrega|Cuenta de cliente"),
    "supplied": ("Date of supply|Order received", "Fecha de entrega|Fecha de la operación"),
    "credits": ("Original invoice|Against invoice", "Factura de origen|Factura afectada"),
    "currency": ("Currency", "Moneda|Divisa"),
    "seller": ("Supplier|Seller", "Proveedor|Emisor"),
    "buyer": ("Bill to|Customer|Sold to", "Cliente|Facturar a|Destinatario"),
    "code": ("Code|Item|SKU", "Código|Ref.|Artículo"),
    "description": ("Description|Details", "Descripción|Concepto"),
    "ordered": ("Ordered", "Solicitado"),
    "shipped": ("Shipped|Supplied", "Entregado"),
    "quantity": ("Qty|Quantity", "Cant.|Cantidad"),
    "price": ("Price|Unit price", "Precio|Precio unit."),
    "discount": ("Disc.", "Dto."),
    "amount": ("Amount|Net", "Importe"),
    "goods": ("Subtotal|Items total", "Subtotal|Suma de conceptos"),
    "overall": ("Trade discount {}|Volume discount {}", "Descuento comercial {}|Descuento por volumen {}"),
    "carriage": ("Shipping|Delivery charge|Freight", "Gastos de envío|Transporte"),
    "net": ("Total before tax|Taxable amount", "Base imponible|Total sin impuestos"),
    "tax_on": ("{} on {}", "{} sobre {}"),
    "total": ("Total|Total with tax", "Total|Total con impuestos"),
    "advance": ("Deposit received|Paid in advance", "Anticipo recibido|Pagado a cuenta"),
    "retention": ("Retention {}", "Retención de garantía {}"),
    "payable": ("Now payable|Left to pay", "Líquido a pagar|Resta por pagar"),
    "previous": ("Previous balance|Unpaid from earlier invoices", "Saldo anterior|Pendiente de facturas anteriores"),
    "account": ("Account balance|Owing on your account", "Saldo de su cuenta|Deuda acumulada"),
    "card": ("Paid by card", "Pagado con tarjeta"),
    "cash": ("Cash tendered", "Efectivo entregado"),
    "change": ("Change", "Cambio"),
    "till": ("Till {}", "Caja {}"),
    "carried": ("Carried forward", "Suma y sigue"),
    "page": ("Page {} of 2", "Página {} de 2"),
    "stamp": ("RECEIVED {} ACCOUNTS DEPT", "RECIBIDO {} CONTABILIDAD"),
    "xml": ("Document|Field|Line|Sum|Note|name", "Documento|Campo|Linea|Suma|Nota|nombre"),
    "portal": (
        "Home > Billing > Documents    [Download PDF] [Print] [Sign out]",
        "Inicio > Facturación > Documentos    [Descargar PDF] [Imprimir] [Salir]",
    ),
    "document": ("=== Document {} ===", "=== Documento {} ==="),
    # Notes, which any layout can carry.
    "replaces": (
        "This invoice cancels and replaces invoice {}.|Issued in place of invoice {}, which contained an error.",
        "Esta factura anula y sustituye a la factura {}.|Se emite en lugar de la factura {}, que contenía un error.",
    ),
    "reason": (
        "Goods returned unused.|These goods arrived damaged.|These goods were charged twice.",
        "Mercancía devuelta sin usar.|La mercancía llegó dañada.|Estos artículos se cobraron dos veces.",
    ),
    "equivalent": (
        "For tax records only, at {rate} {home} per {billed}: tax {tax}, gross {total}.|"
        "For information, the invoice's full value is {total}, of which {tax} is tax ({rate} {home} per {billed}).",
        "Solo a efectos fiscales, a {rate} {home} por {billed}: impuesto {tax}, importe íntegro {total}.|"
        "A título informativo, la factura completa equivale a {total}, de los que {tax} son impuestos "
        "({rate} {home} por {billed}).",
    ),
    "advance_note": (
        "Your deposit of {} reached us on {} and has not been deducted above.|"
        "Please subtract the deposit of {} that you paid on {}.",
        "Su anticipo de {}, recibido el {}, no está descontado de las cifras anteriores.|"
        "Al pagar, resten el anticipo de {} que nos transfirieron el {}.",
    ),
    "early": (
        "Settle within a week and you may take off a further {}, paying only {}.",
        "Si pagan en una semana, pueden descontar otro {} por pronto pago e ingresar solo {}.",
    ),
    "assigned": (
        "This debt has been assigned to {}, to whom payment must be made.",
        "El cobro de esta factura se ha cedido a {}, a quien debe hacerse el pago.",
    ),
    "to_follow": (
        "Outstanding items will follow and be billed separately.",
        "Los artículos pendientes se enviarán y facturarán por separado.",
    ),
    "footer": (
        "Thank you for your business.|Queries: billing@{}|Please quote this document in all correspondence.",
        "Gracias por su confianza.|Consultas: facturacion@{}|Citen este documento en cualquier comunicación.",
    ),
    # Letters and mail.
    "dear": ("Dear Accounts Payable team,|Dear customer,", "Estimados señores:|Estimado cliente:"),
    "hello": ("Hello,|Good morning,", "Buenos días:|Hola:"),
    "regards": ("Kind regards,|With thanks,", "Atentamente,|Un cordial saludo,"),
    "billing": ("Billing Department|Credit Control", "Departamento de Facturación|Administración"),
    "opening": (
        "Please accept this as our {kind} number {number}, dated {day}.|"
        "Here is {kind} number {number}, which we issued on {day}.",
        "Les remitimos nuestra {kind} número {number}, emitida el {day}.|"
        "Sirva la presente como {kind} número {number}, con fecha de emisión {day}.",
    ),
    "order_said": (
        "It relates to your order {}.|We have booked it to purchase order {}.",
        "Corresponde a su pedido {}.|La hemos asociado a la orden de compra {}.",
    ),
    "quote_said": ("Prices follow our quotation {}.", "Los precios son los del presupuesto {}."),
    "credits_said": ("It is raised against invoice {}.", "La factura de origen es la {}."),
    "currency_said": ("The billing currency is {}.", "La moneda de facturación es {}."),
    "due_said": (
        "Please pay by {}.|We would be grateful for payment by {}.",
        "Les rogamos que paguen a más tardar el {}.|La factura vence el {}.",
    ),
    "terms_said": ("Payment is due {} days from issue.", "El plazo de pago es de {} días desde la emisión."),
    "items_said": ("It covers the following:|The items, before tax, are:", "El detalle, sin impuestos, es este:"),
    "item_said": (
        "{description} (code {code}): {quantity} at {price} each|"
        "{quantity} x {description}, ref. {code}, at {price} each",
        "{description} (código {code}): cantidad {quantity}, a {price} la unidad|"
        "{quantity} x {description}, ref. {code}, a {price} la unidad",
    ),
    "short_said": (
        "{description} (code {code}): {ordered} ordered and {quantity} supplied, at {price} each",
        "{description} (código {code}): pidieron {ordered} y entregamos {quantity}, a {price} la unidad",
    ),
    "less_said": (", less {}", ", con un {} de descuento"),
    "makes_said": (", making {}", ", lo que suma {}"),
    "sums_said": ("In summary: {}.|The figures are as follows: {}.", "En resumen: {}.|Las cifras quedan así: {}."),
    "mail": ("From: {}\nTo: {}\nSent: {}\nSubject: {}", "De: {}\nPara: {}\nEnviado: {}\nAsunto: {}"),
    "mailboxes": ("billing|purchasing|accounts", "facturacion|compras|contabilidad"),
    "forwarded": ("----- Forwarded message -----", "----- Mensaje reenviado -----"),
    "forward": (
        "This came to us by mistake. Could you enter it?|One for the ledger. Sorry, it sat in my inbox.",
        "Nos ha llegado a nosotros por error. ¿La pueden registrar?|Para contabilizar. Se me había traspapelado.",
    ),
    "about": ("About invoice {}", "Sobre la factura {}"),
    "new_due": (
        "As agreed on the telephone, we have moved the due date to {}. Nothing else changes.",
        "Tal como acordamos por teléfono, aplazamos el vencimiento al {}. Lo demás no cambia.",
    ),
    "new_order": (
        "We mistyped your order number on the invoice: it should read {}. Nothing else changes.",
        "Copiamos mal su número de pedido en la factura: el correcto es {}. Lo demás no cambia.",
    ),
}


@dataclass(frozen=True, slots=True)
class Voice:
    """One supplier's habits: it words the same thing the same way throughout a case."""

    language: str
    habit: int

    def all(self, key: str) -> tuple[str, ...]:
        return choices(_PHRASES[key][self.language == "es"])

    def __call__(self, key: str, *values: object, **named: object) -> str:
        return Dice(self.habit, key).pick(self.all(key)).format(*values, **named)
