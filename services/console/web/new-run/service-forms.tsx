import { useMutation } from '@tanstack/react-query';
import type { FieldSource } from '#contracts/run';
import { call } from '../api/client';
import { Field } from '../ui/field';
import { OperatorButton } from '../ui/operator-button';
import { Problem } from '../ui/states';
import { grpcOf, type DraftProps } from './draft';
import { Mapping } from './mapping';

export function GrpcForm({ resolved = [], ...form }: DraftProps & { resolved?: FieldSource[] }) {
  const { draft, edit } = form;
  const discover = useMutation({
    mutationFn: async () => (await call('discovery', 'listMethods', { grpc: grpcOf(draft) })).methods,
    onSuccess(methods) {
      if (!methods.some(({ name }) => name === draft.method)) edit({ method: methods[0]?.name ?? '', mapping: {} });
    },
  });
  const method = discover.data?.find(({ name }) => name === draft.method);
  return (
    <>
      <form
        className="body fields"
        onSubmit={(event) => {
          event.preventDefault();
          discover.mutate();
        }}
      >
        <Field
          label="Address"
          placeholder="localhost:50051"
          required
          value={draft.address}
          onValue={(address) => edit({ address })}
        />
        <label className="check">
          <input type="checkbox" checked={draft.tls} onChange={({ target }) => edit({ tls: target.checked })} /> TLS
        </label>
        <OperatorButton disabled={discover.isPending}>List methods</OperatorButton>
        <label className="field grow">
          <span>Method</span>
          <select
            disabled={!discover.data?.length}
            value={draft.method}
            onChange={({ target }) => edit({ method: target.value, mapping: {} })}
          >
            {!method && <option>{draft.method || (discover.data ? 'The server has no unary method' : '')}</option>}
            {discover.data?.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      </form>
      <Problem error={discover.error} />
      {draft.method && <Mapping {...form} fields={method?.requestFields ?? []} resolved={resolved} />}
      {method && <p className="muted aside">The reply adds {method.replyFields.join(', ') || 'nothing'}.</p>}
      <Headers {...form} title="Metadata" />
    </>
  );
}

export function HttpForm(form: DraftProps) {
  const { draft, edit, columns } = form;
  return (
    <>
      <div className="body fields">
        <label className="field">
          <span>Method</span>
          <select value={draft.verb} onChange={({ target }) => edit({ verb: target.value })}>
            {['GET', 'POST', 'PUT', 'PATCH', 'DELETE'].map((verb) => (
              <option key={verb}>{verb}</option>
            ))}
          </select>
        </label>
        <Field
          label="URL"
          className="grow"
          placeholder={`http://localhost:8080/customers/{${columns[0] ?? 'id'}}`}
          value={draft.url}
          onValue={(url) => edit({ url })}
        />
      </div>
      <Headers {...form} title="Headers" />
    </>
  );
}

function Headers({ draft, edit, title }: DraftProps & { title: string }) {
  return (
    <details>
      <summary>{title}</summary>
      <div className="body">
        <textarea
          aria-label={title}
          rows={3}
          spellCheck={false}
          placeholder="authorization: Bearer {secret:TOKEN}"
          value={draft.headers}
          onChange={({ target }) => edit({ headers: target.value })}
        />
      </div>
    </details>
  );
}
