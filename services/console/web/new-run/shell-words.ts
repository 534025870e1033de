/** One piece of a word: in single quotes, in $'…', in double quotes, or bare. Or else the space between words. */
const PIECE =
  /(\s+|\\\r?\n)|'([^']*)'|\$'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|((?:[^\s'"\\|;$]|\\[^\r\n]|\$(?!'))+)/gsy;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };

/**
 * Splits a command as a POSIX shell does, up to a pipe or a semicolon. `variable` gives the text for $NAME.
 * Undefined if a quote is never closed.
 */
export function shellWords(command: string, variable: (name: string) => string): string[] | undefined {
  const expand = (text: string, escapable: RegExp) =>
    text.replaceAll(
      /\\(\r?\n|.)|\$\{(\w+)\}|\$([a-z_]\w*)/gis,
      (whole, escaped?: string, braced?: string, bare?: string) => {
        if (escaped === undefined) return variable(braced ?? bare!);
        return escaped.endsWith('\n') ? '' : escapable.test(escaped) ? escaped : whole;
      },
    );
  const words: string[][] = [[]];
  let end = 0;
  for (const [whole, space, single, ansi, double, bare] of command.matchAll(PIECE)) {
    end += whole.length;
    if (space !== undefined) words.push([]);
    else if (ansi !== undefined) words.at(-1)!.push(unescape(ansi));
    else words.at(-1)!.push(single ?? (double === undefined ? expand(bare!, /./) : expand(double, /["$`\\]/)));
  }
  if (!/^([|;]|\\?$)/.test(command.slice(end))) return undefined;
  return words.filter((pieces) => pieces.length > 0).map((pieces) => pieces.join(''));
}

function unescape(text: string): string {
  return text.replaceAll(/\\(?:(u[\da-f]{4}|x[\da-f]{2})|(.))/gis, (_, code?: string, letter = '') =>
    code ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES[letter] ?? letter),
  );
}
