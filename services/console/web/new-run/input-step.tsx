import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import type { Input } from '#contracts/job';
import { call, upload } from '../api/client';
import type { Dataset, Sent } from '../api/types';
import { Card } from '../ui/card';
import { Field } from '../ui/field';
import { plural } from '../ui/format';
import { RowsTable } from '../ui/rows-table';
import { Loading, Problem } from '../ui/states';
import type { Uploaded } from './draft';

const FORMATS = { UNSPECIFIED: '', DELIMITED: 'delimited text', JSON_LINES: 'JSON Lines', XLSX: 'a workbook' };

export function InputStep({ onUploaded }: { onUploaded: (uploaded: Uploaded | undefined) => void }) {
  const read = useMutation({
    async mutationFn({ file, settings }: { file: File; settings: Sent<Input> }) {
      onUploaded(undefined);
      const dataset = await upload(file, settings);
      return { dataset, settings, seen: await call('datasets', 'inspect', { dataset: dataset.id }) };
    },
    onSuccess: onUploaded,
  });
  const file = read.variables?.file;
  const { dataset, seen } = read.data ?? {};
  return (
    <Card title="Input" note={dataset && describe(dataset)}>
      <div className="body">
        {/* The input covers the label, so the browser itself takes a drop. */}
        <label className={`drop ${file ? 'filled' : ''}`}>
          <input
            type="file"
            aria-label="Input file"
            disabled={read.isPending}
            onChange={({ target: { files } }) => files?.[0] && read.mutate({ file: files[0], settings: {} })}
          />
          <b>{file?.name ?? 'Drop a file here, or choose one'}</b>
          <span className="muted">
            {file ? 'Drop another to replace it' : 'CSV, TSV, JSON Lines or xlsx, gzipped or not'}
          </span>
        </label>
      </div>
      {read.isPending && <Loading />}
      <Problem error={read.error} />
      {dataset && seen && (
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
      {file && (
        <Settings
          key={file.name}
          open={read.isError}
          busy={read.isPending}
          onRead={(settings) => read.mutate({ file, settings })}
        />
      )}
    </Card>
  );
}

function Settings({ open, busy, onRead }: { open: boolean; busy: boolean; onRead: (settings: Sent<Input>) => void }) {
  const [typed, setTyped] = useState({
    delimiter: '',
    quote: '',
    nullValues: '',
    encoding: '',
    comment: '',
    headerLine: '',
    dataLine: '',
    sheet: '',
    fields: '',
  });
  const field = (key: keyof typeof typed, label: string, placeholder = 'detected') => (
    <Field
      label={label}
      placeholder={placeholder}
      value={typed[key]}
      onValue={(value) => setTyped({ ...typed, [key]: value })}
    />
  );
  const settings = {
    ...typed,
    // An empty field leaves the setting out, so the empty text is typed as in a job file.
    comment: typed.comment === '""' ? '' : typed.comment || undefined,
    quote: typed.quote === '""' ? '' : typed.quote || undefined,
    nullValues: listOf(typed.nullValues),
    headerLine: Number(typed.headerLine) || 0,
    dataLine: Number(typed.dataLine) || 0,
    fields: listOf(typed.fields),
  };
  return (
    <details open={open}>
      <summary>Read it differently</summary>
      <div className="body fields">
        {field('delimiter', 'Delimiter')}
        {field('quote', 'Quote', '", or "" for none')}
        {field('nullValues', 'Null values', '\\N, NULL')}
        {field('encoding', 'Encoding')}
        {field('comment', 'Comment prefix', '#, or "" for none')}
        {field('headerLine', 'Header line')}
        {field('dataLine', 'First data line')}
        {field('sheet', 'Sheet')}
        {field('fields', 'Columns, if it has no header', 'id, name')}
        <button disabled={busy} onClick={() => onRead(settings)}>
          Read again
        </button>
      </div>
    </details>
  );
}

function listOf(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

function describe({ rows, fields, layout }: Dataset): string {
  const parts = [
    plural(rows, 'row'),
    plural(fields.length, 'column'),
    layout?.delimiter ? `separated by ${JSON.stringify(layout.delimiter)}` : layout && FORMATS[layout.format],
    layout?.encoding,
    layout?.headerLine && `header at line ${layout.headerLine}`,
  ];
  return parts.filter(Boolean).join(' · ');
}
