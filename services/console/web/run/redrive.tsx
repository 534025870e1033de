import { useState, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { isSpent } from '#job/jobs/spending';
import { call, upload } from '../api/client';
import { once } from '../api/intentions';
import type { Run } from '../api/types';
import { Confirm } from '../ui/confirm';
import { Field } from '../ui/field';
import { FileDrop } from '../ui/file-drop';
import { amount, plural } from '../ui/format';
import { rowsLeft } from './facts';

interface Props {
  run: Run;
  isBatched: boolean;
  showRefusal: (message: string) => ReactNode;
  onClose: () => void;
}

/** It is about the run as it was when the dialog opened, and the server refuses it if there has been a try since. */
export function Redrive({ run: current, isBatched, showRefusal, onClose }: Props) {
  const [run] = useState(current);
  const [file, setFile] = useState<File>();
  const [encoding, setEncoding] = useState('');
  const [asTyped, setAsTyped] = useState(false);
  const [limit, setLimit] = useState('');
  const [size, setSize] = useState('');
  const [, navigate] = useLocation();
  const { id, tries: expectedTries } = run;
  const { cost } = run.report;

  async function redrive() {
    const maxCost = Number(limit);
    if (limit.trim() && !(Number.isFinite(maxCost) && maxCost > 0))
      throw new Error(`The cost limit "${limit}" is not a number above 0, such as 2500 or 12.5.`);
    if (!/^([1-9]\d{0,8})?$/.test(size.trim()))
      throw new Error(`The batch size "${size}" is not a whole number above 0, such as 1 or 50.`);
    const settings = { encoding: encoding.trim() };
    const corrections = file && { dataset: (await upload(file, settings, { corrections: true })).id };
    const request = { id, expectedTries, maxCost, asTyped, batchSize: Number(size) };
    const answer = await once(['redrive', request, settings, file?.name, file?.lastModified], (requestId) =>
      call('scheduler', 'redriveRun', { ...request, corrections, requestId }),
    );
    // A node's redrive may be answered with its workflow.
    const after = answer.run!;
    if (after.id === id && after.tries === expectedTries) throw new Error(`Nothing was redriven. ${after.message}`);
    if (after.id !== id) navigate(`/runs/${after.id}`);
  }

  return (
    <Confirm
      title={`Redrive ${plural(run.rows.rejected, 'rejected row')}?`}
      action="Redrive"
      perform={redrive}
      showRefusal={showRefusal}
      onClose={onClose}
    >
      <p>
        They are tried again{rowsLeft(run) > 0 && `, with the ${plural(rowsLeft(run), 'remaining row')}`}, and the
        output is written anew. To change their values first, download the rejects, correct them and choose that file
        here.
      </p>
      <FileDrop label="Corrected rejects" name={file?.name} hint="The corrected rejects, if any" onFile={setFile} />
      {file && (
        <>
          <Field label="Encoding (input.encoding)" placeholder="UTF-8" value={encoding} onValue={setEncoding} />
          <label className="check">
            <input type="checkbox" checked={asTyped} onChange={() => setAsTyped(!asTyped)} /> Take every difference for
            an edit, also 7 for 007 (--as-typed)
          </label>
        </>
      )}
      {isBatched && rowsLeft(run) === 0 && (
        <Field
          label="Rows in each call (batch.size)"
          inputMode="numeric"
          placeholder="as before"
          value={size}
          onValue={setSize}
        />
      )}
      {cost && cost.max > 0 && (
        <>
          <p>
            The run has spent {amount(cost.total)} of {amount(cost.max)} {cost.of}.{' '}
            {isSpent(cost) && <b>No row is called unless you raise the limit.</b>}
          </p>
          <Field
            label="Cost limit"
            inputMode="decimal"
            placeholder={String(cost.max)}
            value={limit}
            onValue={setLimit}
          />
        </>
      )}
    </Confirm>
  );
}
