import type { Layout } from '#contracts/dataset';
import type { Format } from './core/format';
import { delimited } from './delimited/delimited';
import { jsonArray, jsonLines } from './json/json';
import { parquet } from './parquet/parquet';
import { xlsx } from './xlsx/xlsx';

/** The first that recognizes a file reads it. Any text passes for delimited, so that comes last. */
export const FORMATS: Format[] = [xlsx, parquet, jsonArray, jsonLines, delimited];

/** Undefined for rows that came from no file, as a query's do. */
export function formatIn(layout: Layout | undefined): Format | undefined {
  return FORMATS.find(({ name }) => name === layout?.format);
}
