import { useState, type ClipboardEvent } from 'react';
import { Problem } from '../ui/states';
import { CallSettings } from './call-settings';
import { CurlError, isCurl, parseCurl } from './curl';
import { useForm } from './form';
import { structureOf } from './job-text';
import { entrust } from './recipients';
import { Choice, Section, Setting, TRIMMED, type Spelling } from './settings';

const METHODS = { '': 'Default', GET: 'GET', POST: 'POST', PUT: 'PUT', PATCH: 'PATCH', DELETE: 'DELETE' };
const BLANKS = { '': 'Left out', AS_EMPTY: 'Empty text', AS_NULL: 'Null', MOVE_UP: 'Left out, also within lists' };

/** Text that is not yet a map or a list goes into the job as it is, so that no earlier body is sent in its place. */
const BODY: Spelling = {
  show: (job, path) => job.string(path) || (job.yaml(path) ?? ''),
  read: (typed) => (/^\s*\{[^{}:"]+\}\s*$/.test(typed) ? undefined : structureOf(typed)) ?? (typed.trim() || undefined),
};

export function HttpForm() {
  const { store, columns, edit } = useForm();
  const [refusal, refuse] = useState<CurlError | null>(null);
  const column = columns[0] ?? 'id';

  function paste(event: ClipboardEvent) {
    const command = event.clipboardData.getData('text');
    if (!isCurl(command)) return;
    event.preventDefault();
    // The field then shows the job's URL, and not what had been typed into it.
    (event.target as HTMLElement).blur();
    try {
      const http = structureOf(parseCurl(command));
      edit((job) => job.with(['http'], http).with(['auth'], undefined).with(['parameters'], undefined));
      store.update({ recipients: entrust(store.draft.recipients, store.job) });
      refuse(null);
    } catch (error) {
      if (!(error instanceof CurlError)) throw error;
      refuse(error);
    }
  }

  return (
    <>
      <div className="body fields" onPaste={paste} onChange={() => refuse(null)}>
        <Choice label="Method" at="http.method" choices={METHODS} />
        <Setting
          label="URL, or paste a curl command"
          at="http.url"
          spelling={TRIMMED}
          placeholder={`http://localhost:8080/customers/{${column}}`}
          size="grow"
        />
      </div>
      <Problem error={refusal} />
      <Section title="Body" holds={['http.body', 'http.encoding', 'blanks']}>
        <div className="body fields">
          <Setting
            label="JSON or YAML, whose strings are templates. By default it is the row's columns"
            at="http.body"
            spelling={BODY}
            rows={5}
            size="whole"
            placeholder={`{"customer": {"${column}": "{${column}}"}}`}
          />
          <Choice label="Sent as" at="http.encoding" choices={{ '': 'JSON', FORM: 'A form' }} />
          <Choice label="Blank cells" at="blanks" choices={BLANKS} />
        </div>
      </Section>
      <CallSettings headers="http.headers" title="Headers" />
    </>
  );
}
