import type { Job, Variable_Type } from '#contracts/job';
import type { CellTypes } from './cell-types';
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

/** Fills in `ThisJob` of `rowcall/script` with the shapes of rows. Without `cells`, they hold nothing but text. */
export function declareRows({ shapes, discriminator }: RecordTypes, cells?: CellTypes): string {
  const typeOf = ({ fields, when }: RecordShape, shape: number): string =>
    objectType(
      fields.map(({ name, index, type, nullable }) => {
        if (index === discriminator?.index) return [name, JSON.stringify(when)];
        if (type === 'UNSPECIFIED' && cells) return [name, cells.typeOf(shape, index)];
        return [name, nullable ? `${TYPE_NAMES[type]} | null` : TYPE_NAMES[type]];
      }),
    );
  const records = objectType(shapes.flatMap((shape, i) => (shape.name ? [[shape.name, typeOf(shape, i)]] : [])));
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
