import { CallProcessor } from '../../calling/call-processor';

/** For a job that calls nothing: every row succeeds, with a reply that has no fields. */
export const processor = new CallProcessor(({ job }) => {
  // A table's columns are mapped as it is loaded.
  const hasIdleMapping = Object.keys(job.mapping).length > 0 && !job.output?.table;
  return {
    mapping: [],
    warnings: hasIdleMapping
      ? ['mapping has no effect, since the job calls nothing. output.fields can rename columns.']
      : [],
    replies: { fields: [], resolve: () => undefined },
    build: () => undefined,
    describe: () => '(no call)',
    send: () => Promise.resolve({ code: 'OK', reply: undefined }),
    close: () => Promise.resolve(),
  };
});
