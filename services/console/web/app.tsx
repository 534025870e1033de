import { lazy, Suspense } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { useConnection } from './api/connection';
import { credentials } from './api/credentials';
import { useCaller } from './api/queries';
import { BatchesPage } from './batches/batches-page';
import { RunPage } from './run/run-page';
import { RunsPage } from './runs/runs-page';
import { SignIn } from './sign-in';
import { TriggersPage } from './triggers/triggers-page';
import { Empty, Loaded, Loading } from './ui/states';

// The editors are as large as all the rest.
const formPages = () => import('./new-run/new-run-page');
const NewRunPage = lazy(async () => ({ default: (await formPages()).NewRunPage }));
const EditRunPage = lazy(async () => ({ default: (await formPages()).EditRunPage }));

const SECTIONS = [
  { href: '/', label: 'Runs', covers: /^\/($|runs\/)/ },
  { href: '/triggers', label: 'Triggers', covers: /^\/triggers/ },
  { href: '/batches', label: 'Batches', covers: /^\/batches/ },
  { href: '/new', label: 'New run', covers: /^\/new/ },
];

export function App() {
  const isRefused = useConnection((connection) => connection.isRefused);
  const [location] = useLocation();
  return isRefused || location === '/sign-in' ? <SignIn isRefused={isRefused} /> : <SignedIn />;
}

function SignedIn() {
  const caller = useCaller({ watch: true });
  const [location] = useLocation();
  return (
    <>
      <header className="top">
        <Link href="/" className="brand">
          <img src="/assets/icon.svg" alt="" /> rowcall
        </Link>
        <nav aria-label="Sections">
          {SECTIONS.map(({ href, label, covers }) => (
            <Link key={href} href={href} aria-current={covers.test(location) ? 'page' : undefined}>
              {label}
            </Link>
          ))}
        </nav>
        <span className="muted">{caller.data && `${caller.data.name} · ${caller.data.role.toLowerCase()}`}</span>
        {credentials.get() ? (
          <button className="quiet" onClick={() => credentials.replace('')}>
            Sign out
          </button>
        ) : (
          <Link href="/sign-in">Sign in</Link>
        )}
      </header>
      <main>
        <Suspense fallback={<Loading />}>
          {caller.data ? <Pages /> : <Loaded query={caller}>{() => null}</Loaded>}
        </Suspense>
      </main>
      <footer className="bottom">
        <a href="/assets/LICENSES.txt">Licences</a>
      </footer>
    </>
  );
}

function Pages() {
  return (
    <Switch>
      <Route path="/" component={RunsPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      <Route path="/runs/:id/edit">{({ id }) => <EditRunPage key={id} id={id} />}</Route>
      <Route path="/triggers" component={TriggersPage} />
      <Route path="/batches" component={BatchesPage} />
      <Route path="/new" component={NewRunPage} />
      <Route>
        <Empty title="There is no such page">
          <Link href="/">Go to the runs</Link>
        </Empty>
      </Route>
    </Switch>
  );
}
