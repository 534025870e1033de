import { useMutation } from '@tanstack/react-query';
import type { FieldSource } from '#contracts/run';
import { call } from '../api/client';
import { queries } from '../api/queries';
import { OperatorButton } from '../ui/operator-button';
import { Problem } from '../ui/states';
import { CallSettings } from './call-settings';
import { useForm } from './form';
import { Mapping } from './mapping';
import { entrust } from './recipients';
import { Section, Setting, Tick, TRIMMED } from './settings';
import { readingOf } from './use-read-job';

const METHOD = ['grpc', 'method'];

export function GrpcForm({ resolved = [] }: { resolved?: FieldSource[] }) {
  const { store, job, held, edit, set } = useForm();
  const [address, chosen] = [job.string(['grpc', 'address']), job.string(METHOD)];
  const discover = useMutation({
    async mutationFn(_address: string) {
      store.update({ recipients: entrust(store.draft.recipients, job) });
      const { job: read, problems } = await queries.fetchQuery(readingOf(job.text));
      if (problems[0]) throw new Error(`Line ${problems[0].line} of the job file: ${problems[0].message}`);
      return (await call('discovery', 'listMethods', { grpc: read?.grpc })).methods;
    },
    onSuccess: (methods) => store.job.has(METHOD) || set(METHOD, methods[0]?.name),
  });
  const isCurrent = discover.variables === address;
  const methods = isCurrent ? discover.data : undefined;
  const method = methods?.find(({ name }) => name === chosen);
  return (
    <>
      <form
        className="body fields"
        onSubmit={(event) => {
          event.preventDefault();
          discover.mutate(address);
        }}
      >
        <Setting label="Address" at="grpc.address" spelling={TRIMMED} placeholder="localhost:50051" />
        <Tick label="TLS" at="grpc.tls" value={{}} />
        <OperatorButton disabled={!address || held} busy={discover.isPending}>
          List methods
        </OperatorButton>
        {methods?.length ? (
          <label className="field grow">
            <span>Method</span>
            <select
              value={chosen}
              onChange={({ target }) => edit((text) => text.with(METHOD, target.value).with(['mapping'], undefined))}
            >
              {!method && <option>{chosen}</option>}
              {methods.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        ) : (
          <Setting
            label="Method"
            at="grpc.method"
            spelling={TRIMMED}
            placeholder="package.Service/Method"
            size="grow"
          />
        )}
      </form>
      {isCurrent && <Problem error={discover.error} />}
      {methods?.length === 0 && <p className="muted aside">The server has no method that takes one request.</p>}
      {chosen && <Mapping key={chosen} fields={method?.requestFields ?? []} resolved={resolved} />}
      {method && <p className="muted aside">The reply adds {method.replyFields.join(', ') || 'nothing'}.</p>}
      <Section title="Schema" holds={['grpc.proto']}>
        <div className="body fields">
          <Setting
            label="A .proto file in the server's --files folder"
            at="grpc.proto"
            placeholder="none: the service is asked by reflection"
            size="grow"
          />
        </div>
      </Section>
      <CallSettings headers="grpc.metadata" title="Metadata" />
    </>
  );
}
