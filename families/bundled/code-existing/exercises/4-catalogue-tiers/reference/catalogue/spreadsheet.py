"""CSV as the purchasing team's spreadsheets write it: semicolons, and a decimal comma."""

import csv
import io
import re
from dataclasses import replace

from catalogue.products import checked, parse_tiers
from catalogue.values import InputError

COLUMNS = ["sku", "name", "price"]


def export_csv(catalogue):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=";", lineterminator="\n")
    writer.writerow([*COLUMNS, "tiers"])
    for product in catalogue.products():
        tiers = "|".join(f"{tier.min_quantity}={_with_comma(tier.price)}" for tier in product.tiers)
        writer.writerow([product.sku, product.name, _with_comma(product.price), tiers])
    return out.getvalue()


def import_csv(catalogue, text):
    """Adds or updates a product for each row, and returns how many rows there were. One bad row refuses the file.

    Columns may come in any order, and unknown ones are ignored.
    """
    reader = csv.DictReader(io.StringIO(text), delimiter=";", restval="")
    if not set(COLUMNS) <= set(reader.fieldnames or []):
        raise InputError("csv", f"the columns {', '.join(COLUMNS)} are needed")
    products = []
    for row in reader:
        try:
            product = catalogue.updated(row["sku"], row["name"], row["price"].replace(",", "."))
            if "tiers" in row:
                product = replace(product, tiers=_read_tiers(row["tiers"]))
            products.append(checked(product, "csv"))
        except InputError as error:
            raise InputError("csv", f"line {reader.line_num}: {error}") from None
    catalogue.store(products)
    return len(products)


def _with_comma(price):
    return str(price).replace(".", ",")


def _read_tiers(cell):
    tiers = []
    for part in cell.split("|") if cell else []:
        if not (match := re.fullmatch(r"([0-9]{1,9})=(.*)", part)):
            raise InputError("tiers", f"{part!r} is not a tier such as 10=4,50")
        tiers.append({"min_quantity": int(match[1]), "price": match[2].replace(",", ".")})
    return parse_tiers(tiers)
