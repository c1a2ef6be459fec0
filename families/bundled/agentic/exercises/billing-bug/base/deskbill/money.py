def share(cents, part, whole):
    return round(cents * part / whole)


def discounted(cents, percent):
    return cents - round(cents * percent / 100)


def show(cents):
    return f"{cents // 100}.{cents % 100:02d}"
