import type { ReplyPath } from '../targets/reply-path';

const INDEXED = /^(.*?)((?:\[\d{1,4}\])+)$/;

/** The steps of a request field's name, such as `messages[0].content`. Any other brackets are part of a key. */
export function fieldPath(name: string): ReplyPath {
  return name.split('.').flatMap((step): ReplyPath => {
    const [, key, indexes] = INDEXED.exec(step) ?? [];
    return indexes ? [...(key ? [key] : []), ...indexes.match(/\d+/g)!.map(Number)] : [step];
  });
}

export function fieldName(path: ReplyPath): string {
  return path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at > 0 ? `.${step}` : step)).join('');
}
