import type { Command } from 'commander';
import { formatIn } from '#connectors/formats/formats';
import { InspectResponse } from '#contracts/dataset';
import { Input, type Layout } from '#sdk';
import { fromFolder } from '#job/jobs/data-paths';
import { fileFinder, lineIn } from '#rows/places';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned, indented, number } from '../display/format';
import { printJson } from '../display/json';
import { print } from '../display/terminal';
import { commaList, wholeNumber } from '../flags';
import { uploadOf } from '../jobs/uploads';

export function inspectCommand(): Command {
  return clientCommand('inspect')
    .summary('show how a data file is read')
    .description("Shows how a data file is read. The options for reading are those of a job's input.")
    .argument('<file>', 'a data file, a quoted pattern, s3://bucket/key or - for stdin')
    .option('--rows <n>', 'how many rows to show', wholeNumber(1, 100), 5)
    .optionsGroup('Reading:')
    .option('--fields <a,b,c>', 'name the columns of a file that has no header row', commaList)
    .option('--delimiter <character>', 'the character between values')
    .option('--quote <character>', 'the character around values; "" if there is none')
    .option('--null-values <a,b,c>', 'cells that stand for null, such as \\N', commaList)
    .option('--allow-empty', 'read an empty file as no rows')
    .option('--comment <prefix>', 'skip lines that start with this; "" skips none')
    .option('--encoding <name>', 'such as windows-1252')
    .option('--header-line <n>', 'the line that holds the column names', wholeNumber(1))
    .option('--data-line <n>', 'the first line of data', wholeNumber(1))
    .option('--sheet <name>', 'the sheet of a workbook')
    .action(inspect);
}

async function inspect(
  file: string,
  flags: Partial<Input> & { rows: number; json?: boolean },
  command: Command,
): Promise<void> {
  await using client = await openClient(command, 'scratch');
  // The option that names the store is not the input's.
  const settings = Input.create({ ...flags, database: '' });
  const { input, inputName: name } = await uploadOf([fromFolder(process.cwd(), file)]);
  const { id, fields, rows, layout } = await client.upload(input, { name, settings });
  const inspected = await client.datasets.inspect({ dataset: id, rows: flags.rows });
  if (flags.json) return printJson('InspectResponse', InspectResponse, inspected);

  const { firstRows, raggedRows, firstRaggedLine, firstRaggedFile } = inspected;
  const fileOf = fileFinder(layout!.files);
  const types = Object.entries(layout!.columnTypes).map(([field, type]) => `${field}: ${type.toLowerCase()}`);
  const ragged = `${number(raggedRows)} with too many or too few values, the first at line ${lineIn(firstRaggedLine, firstRaggedFile)}`;
  print(
    ...aligned([
      ['Format', describeFormat(layout!)],
      ...(layout!.files.length > 0 ? [['Files', number(layout!.files.length)]] : []),
      ['Header', layout!.headerLine ? `line ${layout!.headerLine}` : 'no line of its own'],
      ['Fields', fields.map((field) => JSON.stringify(field)).join(', ')],
      ...(types.length > 0 ? [['Types', types.join(', ')]] : []),
      ['Rows', raggedRows > 0 ? `${number(rows)} (${ragged})` : number(rows)],
      ...layout!.skipped.map((part) => ['Skipped', part]),
    ]),
    ...(firstRows.length > 0 ? ['First rows'] : []),
    ...indented(aligned(firstRows.map(({ line, json }, i) => [`line ${lineIn(line, fileOf(i + 1))}`, json]))),
  );
}

function describeFormat(layout: Layout): string {
  const { delimiter, encoding, gzipped } = layout;
  const parts = [
    formatIn(layout)?.title,
    delimiter && `delimiter ${JSON.stringify(delimiter)}`,
    encoding,
    gzipped && 'gzipped',
  ];
  return parts.filter(Boolean).join(', ');
}
