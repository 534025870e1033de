const WHOLE = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const EXACT = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 15 });

export const amount = (value: number): string => EXACT.format(value);
export const count = (value: number): string => WHOLE.format(value);
export const rough = (value: number): string => ROUGH.format(value);

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** In its two largest units. */
export function duration(millis: number): string {
  if (millis < 999) return `${rough(Math.max(0, millis))} ms`;
  if (millis < 9950) return `${rough(Math.round(millis / 100) / 10)} s`;
  const seconds = Math.round(millis / 1000);
  const [minutes, hours, days] = [Math.floor(seconds / 60), Math.floor(seconds / 3600), Math.floor(seconds / 86_400)];
  if (days > 0) return `${days} d ${hours % 24} h`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

/** DATE_TIME becomes "Date time". */
export function words(constant: string): string {
  return constant.charAt(0) + constant.slice(1).toLowerCase().replaceAll('_', ' ');
}
