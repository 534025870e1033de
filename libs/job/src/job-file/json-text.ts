import { isNumber } from 'lossless-json';
import type { SourceValue } from './source-value';

/** A value as JSON text. A number keeps its digits, and one that JSON cannot spell, such as 01234, becomes a string. */
export function jsonText(source: SourceValue): string {
  switch (source.kind) {
    case 'map': {
      source.refuseTemplate();
      const members = source.entries().map(({ key, value }) => `${JSON.stringify(key)}:${jsonText(value)}`);
      return `{${members.join(',')}}`;
    }
    case 'list':
      return `[${source.items().map(jsonText).join(',')}]`;
    case 'scalar': {
      const text = source.text();
      if (typeof source.scalar === 'boolean') return String(source.scalar);
      return typeof source.scalar === 'number' && isNumber(text) ? text : JSON.stringify(text);
    }
    default:
      return 'null';
  }
}
