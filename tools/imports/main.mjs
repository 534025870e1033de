// Holds the order of the libraries and the borders of the services, and refuses cycles between files or folders.
import { join } from 'node:path';
import { readImports } from './graph.mjs';
import { findProblems } from './rules.mjs';

const problems = findProblems(readImports(process.argv[2] ?? join(import.meta.dirname, '../..'), ['libs', 'services']));
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
