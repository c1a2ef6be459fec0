"""The wholesale catalogue. Prices come in as text, such as "4.5", and are Decimals with two places from then on."""
