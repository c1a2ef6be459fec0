HIGHEST_NUMBER = 99_999


def order_code(year, number):
    """The code that is printed on an order."""
    if not 1 <= number <= HIGHEST_NUMBER:
        raise ValueError(f"{number} is not an order number")
    return f"{year}-{number:05}"
