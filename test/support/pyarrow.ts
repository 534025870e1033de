import { execFileSync, spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** The second is where `.ci/run` installs it. */
const python = [process.env.PYARROW_PYTHON, join(homedir(), '.cache/rowcall-pyarrow/bin/python'), 'python3'].find(
  (program) => program && spawnSync(program, ['-c', 'import pyarrow.parquet']).status === 0,
);

const skipped = !python && !process.env.CI;
if (skipped) process.stderr.write('Skipping the checks against pyarrow: no Python has it.\n');

export const testWithPyarrow = skipped ? test.skip : test;

const PRELUDE = 'import io, sys, json, datetime, decimal, uuid, pyarrow as pa, pyarrow.parquet as pq\n';
const run = (code, input?) => execFileSync(python, ['-c', PRELUDE + code], { input, maxBuffer: 1 << 28 });

/** The file that pyarrow writes for a Python expression of columns. */
export function writtenByPyarrow(columns, options = '') {
  return run(
    `out = io.BytesIO()\npq.write_table(pa.table(${columns}), out, ${options})\nsys.stdout.buffer.write(out.getvalue())`,
  );
}

/** Each column's type and its values as text or in hexadecimal, as pyarrow reads them. With threads, it sometimes aborts on exit. */
export function readByPyarrow(bytes) {
  const code = `table = pq.ParquetFile(pa.BufferReader(sys.stdin.buffer.read())).read(use_threads=False)
plain = lambda column: column.combine_chunks().storage if isinstance(column.type, pa.BaseExtensionType) else column
texts = lambda column: [None if it is None else it.hex() for it in column.to_pylist()] if 'binary' in str(column.type) else column.cast(pa.string()).to_pylist()
print(json.dumps({name: [str(column.type), *texts(plain(column))] for name, column in zip(table.column_names, table.columns)}))`;
  return JSON.parse(run(code, bytes).toString());
}
