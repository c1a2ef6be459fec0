# Settings of the web shop. Change shop.json with them.
shop:
  name: "Fjord & Fell: Outdoor Gear"
  country: "NO"
  postcode: "0150"
  version: "2.10"
  opens: "10:30"
  currencies:
    - NOK
    - EUR
    - SEK

server:
  host: shop.example
  port: 8443
  tls: true
  debug: false
  # Raised for the winter sale.
  workers: 6

database:
  user: shop
  password: "${SHOP_DB_PASSWORD}"
  timeout_seconds: 2.5

# Prices include tax.
shipping:
  - method: letter
    cents: 4900
    tracked: false
  - method: parcel
    cents: 12900
    tracked: true
  - method: pickup
    cents: 0
    tracked: false

mail:
  sender: orders@shop.example
  retries: 3
