"""Run as: python -m scripts.price_list"""

import parcels

for weight in (1, 5):
    print(weight, parcels.calc(weight, "home"))
