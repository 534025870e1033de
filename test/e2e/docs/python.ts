import { spawnSync } from 'node:child_process';

/** Debian's packages are only for its own Python, which may not be the one on the PATH. */
export const python = ['python3', '/usr/bin/python3'].find(
  (program) => spawnSync(program, ['-c', 'import grpc, grpc_tools.protoc']).status === 0,
);

const skipped = !python && !process.env.CI;
if (skipped) process.stderr.write('Skipping the Python example: no python3 has grpc_tools.\n');

export const testWithPython = skipped ? test.skip : test;
