import type { Format } from '../core/format';

export const parquet: Format = {
  name: 'PARQUET',
  title: 'Parquet',
  // The fifth byte opens a Thrift structure, which sets the file apart from text that starts with the same letters.
  recognizes: ({ start }) => (start.startsWith('PARE') ? start.includes('\0') : /^PAR1[^ -~\t\r\n]/.test(start)),
  read: async (content) => (await import('./read-parquet.js')).readParquet(content),
  isCompressed: true,
  writers: {
    async *'.parquet'(table, name) {
      yield* (await import('./write-parquet.js')).parquetBytes(table, name);
    },
  },
};
