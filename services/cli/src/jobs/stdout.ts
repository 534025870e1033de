import { Option } from 'commander';
import { fstatSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { formatIn, FORMATS } from '#connectors/formats/formats';
import { outputFormat } from '#connectors/formats/write-table';
import { codeOf, InvalidError } from '#platform/errors';
import { fileError } from '#platform/files/file-error';
import { guardedCellWarnings } from '#rows/formulas';
import type { Layout, RunHandle } from '#sdk';
import { warnings } from '../display/summary';
import { harmlessStream, say } from '../display/terminal';

const ENDINGS = FORMATS.toReversed().flatMap(({ writers }) => Object.keys(writers).map((ending) => ending.slice(1)));

export function formatOption(description: string): Option {
  return new Option('--format <format>', description).choices(ENDINGS).conflicts('json');
}

/** The format in which an input was read, or CSV where a terminal could not show that. */
export function formatLike(layout: Layout | undefined): string {
  const [usual = '.csv'] = Object.keys(formatIn(layout)?.writers ?? {});
  const format = layout?.delimiter === '\t' ? 'tsv' : usual.slice(1);
  return canPrint(format) ? format : 'csv';
}

export function checkPrintable(format: string | undefined): void {
  if (format && !canPrint(format))
    throw new InvalidError(`A terminal cannot show ${format}. Redirect stdout to a file or a pipe.`);
}

function canPrint(format: string): boolean {
  return !process.stdout.isTTY || !outputFormat(`stdout.${format}`).isCompressed;
}

export function printRows(
  handle: RunHandle,
  part: 'output' | 'rejects',
  format: string,
  options: { partial?: boolean; route?: string; exact?: boolean; inputDelimiter?: boolean } = {},
): Promise<void> {
  // A spreadsheet may open what is redirected to a file, whereas a pipe leads to a program that wants the values.
  const exact = options.exact ?? !fstatSync(process.stdout.fd).isFile();
  const onGuarded = (cells: number) => say(...warnings(guardedCellWarnings(new Map([[`the ${part}`, cells]]))));
  return printStream(handle.download(part, `${part}.${format}`, { ...options, exact, onGuarded }));
}

/** A reader that stops early, as `head` does, is no error. */
export async function printStream(content: AsyncIterable<string | Uint8Array>): Promise<void> {
  const shown = process.stdout.isTTY ? harmlessStream(content) : content;
  await pipeline<AsyncIterable<string | Uint8Array>, NodeJS.WritableStream>(shown, process.stdout, {
    end: false,
  }).catch((error: unknown) => {
    if (codeOf(error) !== 'EPIPE') throw fileError('write', 'stdout', error);
  });
}
