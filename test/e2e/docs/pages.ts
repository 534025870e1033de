import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/workspace';

const FENCED = /^```(\w*)\n([^]*?)^```$/gm;

export const MANUAL = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

export const read = (file) => readFileSync(join(ROOT, file), 'utf8');

export const codeBlocks = (page) => [...read(page).matchAll(FENCED)].map(([, language, code]) => ({ language, code }));

export const withoutCodeBlocks = (page) => read(page).replaceAll(FENCED, '');
