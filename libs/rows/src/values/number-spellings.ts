export type DecimalMark = '.' | ',';

/** What a text means, as a JSON number, under each decimal mark that can read it. */
export type NumberReadings = Record<DecimalMark, string | undefined>;

const SPELLINGS = { '.': spelling('.', ','), ',': spelling(',', '.') };

/** `1,5` has one reading, `15` has two that agree, and `1,234` has two that differ. */
export function numberReadings(text: string): NumberReadings {
  const { sign, digits } = splitSign(asciiForm(text.trim()));
  return { '.': reading(sign, digits, SPELLINGS['.']), ',': reading(sign, digits, SPELLINGS[',']) };
}

function spelling(decimalMark: string, thousandsMark: string): RegExp {
  const thousands = String.raw`[1-9]\d{0,2}(?<mark>[${thousandsMark} '])\d{3}(?:\k<mark>\d{3})*`;
  const lakhs = String.raw`[1-9]\d?(?:,\d\d)+,\d{3}`;
  const grouped = thousandsMark === ',' ? `${thousands}|${lakhs}` : thousands;
  // Nobody groups the digits before an exponent, which makes the point in 1.234E+5 a decimal one.
  const whole = String.raw`(?:${grouped})(?!.*[eE])|\d*`;
  return new RegExp(String.raw`^(?<whole>${whole})(?:[${decimalMark}](?<fraction>\d*))?(?<exponent>[eE][+-]?\d+)?$`);
}

function reading(sign: string, digits: string, pattern: RegExp): string | undefined {
  const { whole, fraction, exponent = '' } = pattern.exec(digits)?.groups ?? {};
  if (!whole && !fraction) return undefined;
  return sign + (whole?.replace(/^0+|\D/g, '') || '0') + (fraction ? `.${fraction}` : '') + exponent;
}

// Unicode's own NFKC would go too far: it turns 10² into 102.
function asciiForm(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return text
    .replace(/[\uff0b-\uff19]/g, (fullWidth) => fullWidth.normalize('NFKC'))
    .replace(/[\u2212\u2013]/g, '-')
    .replace(/[\u00a0\u2009\u202f]/g, ' ')
    .replaceAll('\u2019', "'");
}

function splitSign(text: string): { sign: '' | '-'; digits: string } {
  if (text.startsWith('-')) return { sign: '-', digits: text.slice(1) };
  if (text.startsWith('+')) return { sign: '', digits: text.slice(1) };
  if (text.startsWith('(') && text.endsWith(')')) return { sign: '-', digits: text.slice(1, -1) };
  // The digit matters: "12,-" is a price with no cents, and is not negative.
  if (/\d-$/.test(text)) return { sign: '-', digits: text.slice(0, -1) };
  return { sign: '', digits: text };
}
