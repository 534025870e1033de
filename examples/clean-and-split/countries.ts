const CODES = new Map([
  ['finland', 'FI'],
  ['germany', 'DE'],
  ['united states', 'US'],
]);

export function countryCode(text: string): string {
  const name = text.trim().toLowerCase();
  return CODES.get(name) ?? name.toUpperCase();
}
