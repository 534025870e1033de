import { readFileSync } from 'node:fs';
import { fileError } from './file-error';

/** A small UTF-8 file, without any byte order mark. @throws InvalidError */
export function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8').replace(/^\uFEFF/, '');
  } catch (error) {
    throw fileError('read', path, error);
  }
}
