"""CSV as the purchasing team's spreadsheets write it: semicolons, and a decimal comma."""

import csv
import io

from catalogue.products import parse_product
from catalogue.values import InputError

COLUMNS = ["sku", "name", "price"]


def export_csv(catalogue):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=";", lineterminator="\n")
    writer.writerow(COLUMNS)
    for product in catalogue.products():
        writer.writerow([product.sku, product.name, str(product.price).replace(".", ",")])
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
            products.append(parse_product(row["sku"], row["name"], row["price"].replace(",", ".")))
        except InputError as error:
            raise InputError("csv", f"line {reader.line_num}: {error}") from None
    catalogue.store(products)
    return len(products)
