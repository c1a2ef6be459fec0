def late_fee(cents, days_late):
    if cents < 0:
        raise ValueError("the amount is negative")
    return cents * 2 * max(0, days_late // 30) // 100
