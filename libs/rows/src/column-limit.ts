/** For inputs and outputs alike. Every row has a cell for each column, so keys that all differ cost their square. */
export const MAX_COLUMNS = 10_000;

/** The output field that holds a reply whole, as JSON. */
export const WHOLE_REPLY = '_reply';

const LIMIT = `more than ${MAX_COLUMNS.toLocaleString('en')} columns, which is the limit`;

export const TOO_MANY_REPLY_KEYS =
  `The keys of the replies would give the output ${LIMIT}. Name the ones that you want in output.fields, or ` +
  `${WHOLE_REPLY} for each reply in one column, and go on with --continue. The replies so far are kept.`;

export function tooManyRoutedKeys(route: string): string {
  const where = route ? `the route "${route}"` : 'the output';
  return `The keys of the routed rows would give ${where} ${LIMIT}. Put keys that vary into an object under one key.`;
}
