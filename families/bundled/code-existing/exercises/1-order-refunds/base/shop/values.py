from shop.errors import InvalidError


def whole_number(value, name, minimum):
    """Every number from outside passes through here. True, 2.0 and "2" are not whole numbers."""
    if type(value) is not int or value < minimum:
        raise InvalidError(f"{name} must be a whole number of at least {minimum}")
    return value


def text(value, name):
    if not isinstance(value, str) or not value:
        raise InvalidError(f"{name} must be a text")
    return value


def discounted(cents, percent):
    """Half a cent rounds up, as on our invoices. round() does not do that."""
    return (cents * (100 - percent) + 50) // 100
