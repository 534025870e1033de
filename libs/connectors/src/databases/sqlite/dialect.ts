import { quote, type Dialect } from '../driver/sql';

export const SQLITE: Dialect = {
  types: {
    text: 'TEXT',
    integer: 'INTEGER',
    real: 'REAL',
    // NUMERIC would round it to a double.
    decimal: 'TEXT',
    boolean: 'BOOLEAN',
    date: 'DATE',
    timestamp: 'DATETIME',
    instant: 'TIMESTAMPTZ',
    json: 'JSON',
  },
  serial: 'INTEGER PRIMARY KEY AUTOINCREMENT',
  // An integer primary key would make up a number for a row that lacks one.
  keyConstraint: 'UNIQUE',
  // A write transaction already excludes every other.
  forUpdate: '',
  rowId: ['_rowid_'],
  maxNameBytes: Infinity,
  nameKey: (name) => name.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase()),
  quoteTable: quote,
};
