import ts from 'typescript';

/** Replaces messages that are unhelpful in a sandbox, such as the advice to install or configure something. */
const BETTER_ADVICE: [RegExp, string][] = [
  [/^Cannot find name 'console'.*/s, 'A script has no console. Use ctx.log.'],
  [/^Cannot find name 'structuredClone'.*/s, 'A script has no structuredClone. Copy with { ...value } or [...list].'],
  [/^Cannot find name '(set(Timeout|Interval|Immediate)|queueMicrotask)'.*/s, 'A script has no timers.'],
  [/^Cannot find name 'fetch'.*/s, 'A script has no network. To call a service for each row, use an http or grpc job.'],
  [/^(Cannot find name '[^']+'\.) Do you need.*/s, '$1 A script has no files, network or environment.'],
  [/ Do you need to change your target library\?.*/s, ' A script has ES2023, and nothing newer.'],
  [/^Cannot find module '(\.[^']*)'.*/s, "There is no .ts or .js file at '$1', seen from this file's folder."],
  [/^(Cannot find module '[^']+').*/s, '$1. A script can import only other script files, by a relative path.'],
];

/** The compiler's complaint, in words that fit a script. */
export function adviceFor({ messageText, start = 0 }: ts.Diagnostic, file: ts.SourceFile): string {
  const text = ts.flattenDiagnosticMessageText(messageText, '\n');
  const [, name, guess = ''] = /^Property '(.*?)' does not exist on type 'Readonly<.*>'\.(.*)/.exec(text) ?? [];
  const [, section] = (name && /\b(parameters|variables)\.$/.exec(file.text.slice(0, start))) || [];
  if (section) return `'${name}' does not exist in the job's ${section}. Declare it under "${section}".${guess}`;
  return BETTER_ADVICE.reduce((message, [pattern, better]) => message.replace(pattern, better), text);
}
