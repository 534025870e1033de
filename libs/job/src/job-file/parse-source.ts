import { isMap, isScalar, LineCounter, parseDocument, type YAMLError } from 'yaml';
import { InvalidError } from '#platform/errors';
import { DATA_FILE_HINT } from './job-text';
import { JobDocument } from './job-document';
import { SourceValue } from './source-value';

const TEMPLATE = /\{(?:secret:)?\w[^{}:]*(?::\S[^{}]*)?\}/;
const STARTS_WITH_SYNTAX = /:\s+[,|>!@%`]/;

/**
 * Parses YAML, of which JSON is a part, keeping each value's line and source text.
 *
 * @throws InvalidError unless the text is one well-formed map.
 */
export function parseSource(path: string, text: string): SourceValue {
  const lineCounter = new LineCounter();
  // Keys are compared later, by their text: to YAML, 01 and 1 are one key and maxFailures and max_failures are two.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const source = new JobDocument(path, document, lineCounter);
  const { contents, errors, warnings } = document;

  if (errors.length === 0 && (!contents || (isScalar(contents) && contents.source === ''))) {
    throw new InvalidError(`${path} is empty. A job needs at least an input, such as "input: {file: rows.csv}".`);
  }
  if (contents && !isMap(contents)) {
    throw source.error(
      contents.range[0],
      `a job file is a YAML or JSON map, with keys such as "input". ${DATA_FILE_HINT}`,
    );
  }
  // A warning is about a tag or directive that would be dropped, and with it some of what was written.
  const problem = errors[0] ?? warnings[0];
  if (problem) {
    const line = text.split('\n')[source.lineAt(problem.pos[0]) - 1] ?? '';
    throw source.error(problem.pos[0], describe(problem, line));
  }
  return new SourceValue(source, contents, '', contents?.range[0] ?? 0);
}

function describe({ code, message }: YAMLError, line: string): string {
  if (code === 'MULTIPLE_DOCS') return 'a second YAML document starts here, and a job file holds only one.';
  const problem = `this is not valid YAML or JSON. ${message}.`;
  if (TEMPLATE.test(line.replace(/"[^"]*"|'[^']*'/g, '')))
    return `${problem} Put quotes around a value with a {template}.`;
  if (STARTS_WITH_SYNTAX.test(line)) return `${problem} Put quotes around a value that starts with punctuation.`;
  if (code === 'BAD_DQ_ESCAPE') return `${problem} Put single quotes around a value with backslashes.`;
  return problem;
}
