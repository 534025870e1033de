// Services, messages and enums as Markdown. `pageOf` gives the page that describes a type, or '' for the present one.
import { ScalarType } from '@bufbuild/protobuf';
import { MethodOptions_IdempotencyLevel as Idempotency } from '@bufbuild/protobuf/wkt';
import Slugger from 'github-slugger';
import { commentOf, isOurs, registry } from './schema.mjs';

const JSON_NAMES = new Map([...registry].flatMap((type) => type.fields ?? []).map((f) => [f.name, f.jsonName]));

export const blocks = (...parts) => parts.flat(Infinity).filter(Boolean).join('\n\n');

export function table(heads, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  return [heads, heads.map(() => '---'), ...rows].map(line).join('\n');
}

export const link = (declaration, page = '') =>
  `[${titleOf(declaration)}](${page}#${Slugger.slug(titleOf(declaration))})`;

export function serviceSection(service, pageOf) {
  return blocks(
    `## ${titleOf(service)}`,
    withErrorsListed(prose(service)),
    service.methods.map((method) => methodSection(method, pageOf)),
  );
}

export function typeSection(heading, type, pageOf) {
  return blocks(`${heading} ${titleOf(type)}`, prose(type), type.fields ? fields('Key', type, pageOf) : values(type));
}

function methodSection(method, pageOf) {
  const { methodKind, input, output, idempotency } = method;
  const side = (message, streamed) => (streamed ? `stream ${message.name}` : message.name);
  const request = side(input, /client|bidi/.test(methodKind));
  const response = side(output, /server|bidi/.test(methodKind));
  return blocks(
    `### ${titleOf(method)}`,
    `\`${request}\` → \`${response}\`${idempotency === Idempotency.NO_SIDE_EFFECTS ? ', read-only' : ''}`,
    withErrorsListed(prose(method)),
    [prose(input), fields('Request', input, pageOf)],
    [prose(output), fields('Response', output, pageOf)],
  );
}

function fields(head, message, pageOf) {
  if (message.fields.length === 0) return '';
  const rows = message.fields.map((field) => [code(field.jsonName), typeOf(field, pageOf), meaningOf(field)]);
  const choices = message.oneofs.map(
    (oneof) =>
      `Only one of ${oneof.fields.map((field) => code(field.jsonName)).join(', ')} can be set. ${prose(oneof)}`,
  );
  return blocks(table([head, 'Type', 'Meaning'], rows), choices);
}

/** A field with no comment of its own is explained by the first sentence about its message. */
function meaningOf(field) {
  const { message } = field;
  return prose(field) || (message && isOurs(message) ? prose(message).split(/(?<=\.)\s/)[0] : '');
}

function values(type) {
  const named = type.values.filter(({ number }) => number !== 0);
  if (!named.some(commentOf)) return `One of ${named.map(({ name }) => code(name)).join(', ')}.`;
  return table(
    ['Value', 'Meaning'],
    named.map((value) => [code(value.name), prose(value)]),
  );
}

function typeOf(field, pageOf) {
  const type = field.message ?? field.enum;
  let name;
  if (!type) name = ScalarType[field.scalar].toLowerCase();
  else name = isOurs(type) ? link(type, pageOf(type)) : type.name.toLowerCase();
  return ['list', 'map'].includes(field.fieldKind) ? `${field.fieldKind} of ${name}` : name;
}

/** A comment names fields as the .proto file does, and the reference as YAML and JSON do. */
function prose(declaration) {
  return commentOf(declaration).replaceAll(/`[^`]+`/g, (span) =>
    span.replaceAll(/\w+/g, (word) => JSON_NAMES.get(word) ?? word),
  );
}

/** Makes a list item of each `STATUS_CODE: cause`. */
const withErrorsListed = (text) =>
  text.replaceAll(/\s+([A-Z_]{9,}): /g, '\n\n- `$1`: ').replaceAll(/^(- .*)\n(?=\n- )/gm, '$1');

const titleOf = ({ typeName, name }) => typeName?.replace('rowcall.v1.', '') ?? name;
const code = (text) => `\`${text}\``;
