import type { Job, Variable_Type } from '#contracts/job';
import type { RecordShape, RecordTypes } from './record-types';

const TYPE_NAMES: Record<Variable_Type, string> = {
  UNSPECIFIED: 'string',
  STRING: 'string',
  INTEGER: 'number',
  REAL: 'number',
  LOGICAL: 'boolean',
  DATE_TIME: 'string',
  VARIANT: 'any',
};

/** Fills in `ThisJob` of `rowcall/script` with the shapes of rows. Unless cells are text, an untyped one is `any`. */
export function declareRows({ shapes, discriminator }: RecordTypes, cellsAreText: boolean): string {
  const typeOf = ({ fields, when }: RecordShape): string =>
    objectType(
      fields.map(({ name, index, type, nullable }) => {
        if (index === discriminator?.index) return [name, JSON.stringify(when)];
        if (type === 'UNSPECIFIED' && !cellsAreText) return [name, 'any'];
        return [name, nullable ? `${TYPE_NAMES[type]} | null` : TYPE_NAMES[type]];
      }),
    );
  const records = objectType(shapes.filter(({ name }) => name).map((shape) => [shape.name, typeOf(shape)]));
  // Messages call a type by its first alias, and inside the module `Row` would mean the module's own.
  return `type Row = ${shapes.map(typeOf).join(' | ')}; type JobRow = Row; ${thisJob(`row: JobRow; records: ${records}`)}`;
}

/** Likewise, with the job's parameters and variables. */
export function declareValues(job: Job): string {
  const parameters = objectType(Object.keys(job.parameters).map((name) => [name, 'string']));
  const variables = objectType(Object.entries(job.variables).map(([name, { type }]) => [name, TYPE_NAMES[type]]));
  return thisJob(`parameters: ${parameters}; variables: ${variables}`);
}

function thisJob(members: string): string {
  return `export {}; declare module 'rowcall/script' { interface ThisJob { ${members} } }\n`;
}

function objectType(members: [name: string, type: string][]): string {
  return `{ ${members.map(([name, type]) => `${JSON.stringify(name)}: ${type};`).join(' ')} }`;
}
