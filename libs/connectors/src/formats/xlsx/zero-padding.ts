/** Gives a number as its format shows it, or undefined where the format adds no zeros in front. */
type Padder = (stored: number) => string | undefined;

const SECTION = /(?:"[^"]*"|\\.|[^;])+/g;
const CONDITION = /\[(<=|>=|<|>)(\d+)\]/;
/** Colours, locales, conditions and spacing, none of which shows in a value. */
const DECORATION = /("[^"]*"|\\.)|\[[^\]]*\]|[_*]./g;
/** A place for a digit, a text that is shown as it is, or anything else. */
const TOKEN = /(?<place>[0#])|"(?<quoted>[^"]*)"|\\(?<escaped>.)|(?<bare>[-+() ])|./g;

/** Postal codes, phone numbers and article numbers get their leading zeros from a format such as `00000\-0000`. */
export function zeroPadder(code: string): Padder {
  const sections = code.match(SECTION) ?? [];
  const choices = sections.map((section) => ({
    applies: conditionOf(section),
    pad: sectionPadder(section.replace(DECORATION, '$1')),
  }));
  return (stored) => (stored >= 0 ? choices.find(({ applies }) => applies(stored))?.pad?.(stored) : undefined);
}

function conditionOf(section: string): (stored: number) => boolean {
  const [, operator, limit] = CONDITION.exec(section) ?? [];
  if (!operator) return () => true;
  return (stored) => operator.includes(stored === Number(limit) ? '=' : stored < Number(limit) ? '<' : '>');
}

function sectionPadder(section: string): Padder | undefined {
  const [, whole, decimals] = /^(00+)\.(0+)$/.exec(section) ?? [];
  if (whole && decimals) return (stored) => withDecimals(stored, whole.length, decimals.length);

  const parts: { place?: string; text?: string }[] = [];
  for (const { groups } of section.matchAll(TOKEN)) {
    const { place, quoted, escaped, bare } = groups!;
    const text = quoted ?? escaped ?? bare;
    // An amount stays a number.
    if (!place && (text === undefined || /[\p{Sc}%]/u.test(text))) return undefined;
    parts.push({ place, text });
  }
  const places = parts.flatMap(({ place }) => place ?? []).join('');
  const pads = /0./.test(places) || (places !== '' && parts[0]!.text?.startsWith('0'));
  if (!pads) return undefined;

  const width = places.replace(/^#+/, '').length;
  return (stored) => {
    if (!Number.isSafeInteger(stored)) return undefined;
    const digits = String(stored).padStart(width, '0').split('');
    // Places are filled from the right, and the first takes all the digits that are left.
    let left = places.length;
    const shown = parts.toReversed().map(({ text }) => text ?? (--left > 0 ? (digits.pop() ?? '') : digits.join('')));
    return shown.reverse().join('');
  };
}

/** Decimals that the format hides are kept, as they are for any other number. */
function withDecimals(stored: number, wholeDigits: number, decimals: number): string | undefined {
  const [, whole, fraction = ''] = /^(\d+)(?:\.(\d+))?$/.exec(String(stored)) ?? [];
  return whole && `${whole.padStart(wholeDigits, '0')}.${fraction.padEnd(decimals, '0')}`;
}
