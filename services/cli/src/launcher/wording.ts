const IN_ITS_OWN_TERMS: [RegExp, string][] = [
  [/Go on anyway with --continue/g, 'Undo that'],
  [/--fresh/g, 'a new /RunId'],
  [/--deactivate/g, '/Deactivate'],
];

/** A server's message, which names the flags of `rowcall`, with the launcher's parameters in their place. */
export function inTermsOfParameters(message: string): string {
  return IN_ITS_OWN_TERMS.reduce((text, [flag, parameter]) => text.replaceAll(flag, parameter), message);
}
