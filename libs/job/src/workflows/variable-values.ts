import type { Variable, Variable_Type } from '#contracts/job';
import { quoted, ValueError } from '#rows/values/value-error';

const INTEGER = /^[+-]?\d+$/;
const REAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const TIME = /^([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,3})?)?$/;
const DATE = /^(?!0000)(\d{4}-\d\d-\d\d)(?:T(.*))?$/;

/** In the order in which a VARIANT tries them. `read` gives the usual spelling of a text that is of the type. */
const CONVERSIONS: { type: Variable_Type; expected: string; read(text: string): string | undefined }[] = [
  {
    type: 'LOGICAL',
    expected: 'true or false',
    read: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() : undefined),
  },
  {
    type: 'INTEGER',
    expected: 'a whole number of at most 64 bits',
    read: (text) => (INTEGER.test(text) && fits64Bits(BigInt(text)) ? String(BigInt(text)) : undefined),
  },
  {
    type: 'REAL',
    expected: 'a number such as 3.14 or 4.025E4',
    read: (text) => (REAL.test(text) && Number.isFinite(Number(text)) ? String(Number(text)) : undefined),
  },
  {
    type: 'DATE_TIME',
    expected: 'a valid YYYY-MM-DD, YYYY-MM-DDThh:mm[:ss[.zzz]] or hh:mm[:ss[.zzz]]',
    read: (text) => (isDate(text) || isTimeOfDay(text) ? text : undefined),
  },
];

/** The variable with the value that someone typed for it. @throws ValueError */
export function withTypedValue(variable: Variable, text: string): Variable {
  const isVariant = variable.type === 'VARIANT';
  const holding = (type: Variable_Type, value: string): Variable => ({
    ...variable,
    value,
    isNull: false,
    holds: isVariant ? type : 'UNSPECIFIED',
  });
  if (text === 'null') return { ...holding('UNSPECIFIED', ''), isNull: true };

  for (const conversion of CONVERSIONS.filter(({ type }) => isVariant || type === variable.type)) {
    const value = conversion.read(text);
    if (value !== undefined) return holding(conversion.type, value);
    if (!isVariant) throw new ValueError(`${quoted(text)} is not ${conversion.expected}`);
  }
  return holding('STRING', /^'.*'$/s.test(text) ? text.slice(1, -1).replaceAll("''", "'") : text);
}

/** VARIANT only if nothing says what the variant holds. */
export function typeOfValue({ type, holds }: Variable): Variable_Type {
  return type === 'VARIANT' && holds !== 'UNSPECIFIED' ? holds : type;
}

export function isTimeOfDay(text: string): boolean {
  return TIME.test(text);
}

function isDate(text: string): boolean {
  const [, day, time = '00:00'] = DATE.exec(text) ?? [];
  // Date takes the 30th of February for a day in March.
  return day !== undefined && new Date(day).toJSON()?.startsWith(day) && isTimeOfDay(time);
}

function fits64Bits(integer: bigint): boolean {
  return BigInt.asIntN(64, integer) === integer;
}
