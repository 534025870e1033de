import { compareNumber } from 'lossless-json';

const NUMBER = /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i;

/** The number `units / 10^scale`. */
export interface Decimal {
  units: bigint;
  scale: number;
}

export function decimalText({ units, scale }: Decimal): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits}`;
}

export function parseDecimal(text: string): Decimal | undefined {
  const [, whole, fraction = '', exponent = 0] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const decimal = { units: BigInt(whole + fraction), scale: fraction.length - Number(exponent) };
  return decimal.scale < 0 ? { units: unitsAt(decimal, 0), scale: 0 } : decimal;
}

/** The same number at a scale that is no smaller than its own. */
export function unitsAt({ units, scale }: Decimal, wanted: number): bigint {
  return units * 10n ** BigInt(wanted - scale);
}

/** Whether the nearest double is spelled with the same value, as for 1.50 but not for twenty digits. */
export function fitsDouble(text: string): boolean {
  return Number.isFinite(Number(text)) && compareNumber(text, String(Number(text))) === 0;
}
