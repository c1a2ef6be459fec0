export async function fetchOffers(baseUrl, parcel) {
  const query = new URLSearchParams({
    zone: parcel.zone,
    grams: Math.round(parcel.kg * 1000),
    size: parcel.size.join("x"),
  });
  const response = await fetch(`${baseUrl}/offers?${query}`);
  const body = await response.json();
  if (response.status !== 200) {
    throw Object.assign(new Error(body.error), { status: response.status });
  }
  return body.offers;
}

export async function cheapestWithin(baseUrl, parcel, maxDays) {
  const offers = await fetchOffers(baseUrl, parcel);
  const offer = offers.find(({ days }) => days <= maxDays);
  return offer ? { service: offer.service, price: (offer.cents / 100).toFixed(2) } : null;
}
