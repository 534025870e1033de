import type { Dataset } from '../api/types';
import { Card } from '../ui/card';
import { FileDrop } from '../ui/file-drop';
import { plural, words } from '../ui/format';
import { RowsTable } from '../ui/rows-table';
import { Loading, Problem } from '../ui/states';
import { useForm } from './form';
import { Choice, LIST, Section, Select, Setting, Tick, TRIMMED } from './settings';
import type { ChosenInput } from './use-input';

const TYPES = ['STRING', 'INTEGER', 'REAL', 'LOGICAL', 'DATE_TIME', 'VARIANT'];
export const TYPE_CHOICES = { '': 'As it is', ...Object.fromEntries(TYPES.map((type) => [type, words(type)])) };

const inInput = (keys: string) => keys.split(' ').map((key) => `input.${key}`);

export function InputStep({ input: { name, seen, isPending, error, choose } }: { input: ChosenInput }) {
  const onServer = useForm().job.string(['input', 'file']);
  const dataset = seen?.dataset;
  return (
    <Card title="Input" note={dataset && describe(dataset, seen.formatTitle)}>
      <div className="body">
        <FileDrop label="Input file" name={name} hint="CSV, TSV, JSON, JSON Lines, Parquet or xlsx" onFile={choose} />
      </div>
      {!name && onServer && (
        <p className="muted aside">Unless you choose a file, the server reads {onServer} from its --files folder.</p>
      )}
      {isPending && <Loading />}
      <Problem error={error} />
      {dataset && (
        <>
          {dataset.layout?.skipped.map((part) => (
            <p key={part} className="muted aside">
              Skipped: {part}
            </p>
          ))}
          {seen.raggedRows > 0 && (
            <p className="notice warn">
              Too many or too few values in {plural(seen.raggedRows, 'row')}, first at line {seen.firstRaggedLine}.
            </p>
          )}
          <RowsTable fields={dataset.fields} rows={seen.firstRows} />
        </>
      )}
      <FileSettings unfold={error !== null} />
      <ValueSettings />
    </Card>
  );
}

function FileSettings({ unfold }: { unfold: boolean }) {
  const holds = inInput('delimiter quote nullValues encoding comment headerLine dataLine sheet fields padShortRows');
  return (
    <Section title="How the file is read" holds={holds} unfold={unfold}>
      <div className="body fields">
        <Setting label="Delimiter" at="input.delimiter" placeholder="detected" size="small" />
        <Setting label="Quote" at="input.quote" placeholder='", or "" for none' size="small" />
        <Setting label="Comment prefix" at="input.comment" placeholder='#, or "" for none' size="small" />
        <Setting label="Encoding" at="input.encoding" placeholder="UTF-8" size="small" />
        <Setting label="Header line" at="input.headerLine" spelling={TRIMMED} placeholder="detected" size="small" />
        <Setting label="First data line" at="input.dataLine" spelling={TRIMMED} placeholder="detected" size="small" />
        <Setting label="Sheet" at="input.sheet" placeholder="detected" size="small" />
        <Setting label="Null values" at="input.nullValues" spelling={LIST} placeholder="\N, NULL" size="small" />
        <Setting label="Columns, if it has no header" at="input.fields" spelling={LIST} placeholder="id, name" />
        <Tick label="Pad short rows" at="input.padShortRows" />
      </div>
    </Section>
  );
}

function ValueSettings() {
  const { job, columns } = useForm();
  return (
    <Section title="How values are read" holds={inInput('decimalMark dateFormat timeZone types')}>
      <div className="body fields">
        <Choice label="Decimal mark" at="input.decimalMark" choices={{ '': 'Detected', '.': '1.5', ',': '1,5' }} />
        <Setting label="Date format" at="input.dateFormat" placeholder="dd/MM/yyyy" />
        <Setting label="Time zone" at="input.timeZone" spelling={TRIMMED} placeholder="Europe/Berlin" />
      </div>
      <div className="body fields">
        {[...new Set([...columns, ...job.keys(['input', 'types'])])].map((column) => (
          <div key={column} className="field small">
            <span className="clipped">{column}</span>
            <Select label={`Read ${column} as`} path={['input', 'types', column]} choices={TYPE_CHOICES} />
          </div>
        ))}
      </div>
    </Section>
  );
}

function describe({ rows, fields, layout }: Dataset, format: string): string {
  const parts = [
    plural(rows, 'row'),
    plural(fields.length, 'column'),
    layout?.delimiter ? `separated by ${JSON.stringify(layout.delimiter)}` : format,
    layout?.encoding,
    layout?.headerLine && `header at line ${layout.headerLine}`,
  ];
  return parts.filter(Boolean).join(' · ');
}
