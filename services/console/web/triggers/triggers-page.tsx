import { Link } from 'wouter';
import type { TriggerStatus } from '#contracts/definition';
import { call } from '../api/client';
import { once } from '../api/intentions';
import { useChange, useRead } from '../api/queries';
import type { Received } from '../api/types';
import { Badge } from '../ui/badge';
import { OperatorButton } from '../ui/operator-button';
import { Empty, Loaded, Problem } from '../ui/states';
import { Time } from '../ui/time';
import { Firings } from './firings';
import { StuckFiles } from './stuck-files';

export function TriggersPage() {
  const query = useRead('definitions', 'listTriggers', {}, { every: 3000 });
  return (
    <>
      <title>Triggers · rowcall</title>
      <header className="page">
        <h1>Triggers</h1>
      </header>
      <Loaded query={query}>
        {({ triggers }) =>
          triggers.length === 0 ? (
            <div className="card">
              <Empty title="No triggers yet">
                Give a job <code>triggers</code>, and store it with <code>rowcall apply job.yaml</code>.
              </Empty>
            </div>
          ) : (
            <>
              <StuckFiles />
              <TriggersTable triggers={triggers} />
              <Firings />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function TriggersTable({ triggers }: { triggers: Received<TriggerStatus>[] }) {
  const fire = useChange(({ name: trigger, timesFired: expectedTimesFired }: Received<TriggerStatus>) =>
    once(['fire', trigger], (requestId) =>
      call('definitions', 'fireTrigger', { trigger, requestId, expectedTimesFired }),
    ),
  );
  // A request that is sent again after a lost answer is answered with the firing that it made the first time.
  const [firing] = fire.data?.firings ?? [];
  const toggle = useChange(({ name, enabled, timesSwitched }: Received<TriggerStatus>) =>
    call('definitions', 'setTriggerEnabled', {
      trigger: name,
      enabled: !enabled,
      expectedTimesSwitched: timesSwitched,
    }),
  );
  return (
    <>
      <section className="card" aria-label="Triggers">
        <table className="stacking">
          <thead>
            <tr>
              <th>Trigger</th>
              <th className="wide">Fires</th>
              <th>Next</th>
              <th>Last success</th>
              <th />
            </tr>
          </thead>
          <tbody>
            {triggers.map((status) => {
              const { name, trigger: { cron, folder } = {}, enabled, nextTimes, lastSuccessTime, problem } = status;
              return (
                <tr key={name}>
                  <td>
                    <Link href={`/?name=${encodeURIComponent(name.replace(/\/\d+$/, ''))}`}>{name}</Link>
                  </td>
                  <td className="wide">
                    <code>{cron?.expression ?? (folder?.pattern || '*')}</code>{' '}
                    <span className="muted">in {folder?.path ?? (cron?.timeZone || 'UTC')}</span>
                    {problem && <p className="bad toned">{problem}</p>}
                  </td>
                  <td>
                    {!enabled && <Badge state="DISABLED" />}
                    {enabled && folder && <span className="muted">When a file arrives</span>}
                    {nextTimes.map((time, index) => (
                      <p key={time} className={index > 0 ? 'muted' : undefined}>
                        <Time at={time} zone={cron?.timeZone || 'UTC'} />
                      </p>
                    ))}
                  </td>
                  <td data-label="Last success">
                    <Time at={lastSuccessTime} />
                  </td>
                  <td className="number">
                    <OperatorButton busy={fire.isPending} onClick={() => fire.mutate(status)}>
                      Fire now
                    </OperatorButton>{' '}
                    <OperatorButton busy={toggle.isPending} onClick={() => toggle.mutate(status)}>
                      {enabled ? 'Disable' : 'Enable'}
                    </OperatorButton>
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </section>
      <div className="outcome">
        <Problem error={fire.error ?? toggle.error} />
        {firing && (
          <p className="notice good" role="status">
            <span>
              You fired {firing.trigger} at <Time at={firing.scheduledTime} />.
            </span>
          </p>
        )}
      </div>
    </>
  );
}
