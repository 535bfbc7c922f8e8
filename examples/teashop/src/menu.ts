export function price(grams: number): number {
  // TODO: discount large orders
  return grams * 0.12;
}
