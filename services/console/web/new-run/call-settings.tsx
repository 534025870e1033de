import { LINES, LIST, Choice, Section, Setting, TRIMMED } from './settings';

/** What gRPC and HTTP calls have in common. `headers` is where the job file keeps them, and `title` their name. */
export function CallSettings({ headers, title }: { headers: string; title: string }) {
  return (
    <>
      <Section title={`${title} and parameters`} holds={[headers, 'parameters']}>
        <div className="body fields">
          <Setting
            label={title}
            at={headers}
            spelling={LINES}
            rows={3}
            size="grow"
            placeholder="x-api-key: {secret:KEY}"
          />
          <Setting
            label="Values sent with every row"
            at="parameters"
            spelling={LINES}
            rows={3}
            size="grow"
            placeholder="region: EU"
          />
        </div>
      </Section>
      <Section title="Auth" holds={['auth', `${headers}.authorization`]}>
        <div className="body fields">
          <Setting
            label="Authorization"
            at={`${headers}.authorization`}
            placeholder="Bearer {secret:TOKEN}"
            size="whole"
          />
          <Setting label="Or an OAuth 2.0 token URL" at="auth.oauth2.tokenUrl" spelling={TRIMMED} size="whole" />
          <Setting label="Client id" at="auth.oauth2.clientId" spelling={TRIMMED} />
          <Setting
            label="Client secret"
            at="auth.oauth2.clientSecret"
            spelling={TRIMMED}
            placeholder="{secret:CLIENT}"
          />
          <Setting label="Scope" at="auth.oauth2.scope" size="small" />
          <Setting label="Audience" at="auth.oauth2.audience" spelling={TRIMMED} size="small" />
        </div>
      </Section>
      <Section title="Judging replies" holds={['reply', 'accept', 'idempotent']}>
        <div className="body fields">
          <Setting
            label="Reject the row if"
            at="reply.rejectIf"
            placeholder='reply.state === "DECLINED" && reply.reason'
            size="whole"
          />
          <Setting label="Call again if" at="reply.retryIf" placeholder='reply.error === "ratelimited"' size="whole" />
          <Setting label="Errors that count as success" at="accept" spelling={LIST} placeholder="404, NOT_FOUND" />
          <Choice
            label="A call in doubt"
            at="idempotent"
            choices={{ '': 'As its method says', true: 'May be repeated', false: 'Must not be repeated' }}
          />
        </div>
      </Section>
    </>
  );
}
