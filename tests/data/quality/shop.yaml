---
# Settings of the web shop. Change shop.json with them.
database:
  password: ${SHOP_DB_PASSWORD}
  timeout_seconds: 2.5
  user: shop
mail:
  retries: 3
  sender: orders@shop.example
server:
  debug: false
  host: shop.example
  port: 8443
  tls: yes
  workers: 6  # Raised for the winter sale.
# Prices include tax.
shipping:
- cents: 4900
  method: letter
  tracked: false
- cents: 12900
  method: parcel
  tracked: true
- cents: 0
  method: pickup
  tracked: false
shop:
  country: 'NO'
  currencies:
  - NOK
  - EUR
  - SEK
  name: 'Fjord & Fell: Outdoor Gear'
  opens: '10:30'
  postcode: '0150'
  version: '2.10'
