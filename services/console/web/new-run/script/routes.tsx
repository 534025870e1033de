import { useForm } from '../form';
import { Section } from '../settings';

/** `computed` says that the script picks a route through a variable, so that only the user knows their names. */
export function Routes({ computed }: { computed: boolean }) {
  const { job, set } = useForm();
  return (
    <Section title="Routes" holds={['routes']} unfold={computed}>
      <div className="body buttons">
        {job.keys(['routes']).map((route) => (
          <button
            key={route}
            aria-label={`Remove the route ${route}`}
            onClick={() => set(['routes', route], undefined)}
          >
            {route} ×
          </button>
        ))}
        <input
          aria-label="Add a route"
          placeholder="Add a route ↵"
          onKeyDown={({ key, currentTarget: input }) => {
            const path = ['routes', input.value.trim()];
            if (key !== 'Enter' || !path[1]) return;
            if (!job.has(path)) set(path, {});
            input.value = '';
          }}
        />
        {computed && <span className="muted">The script picks routes as it runs. Add each one that it may use.</span>}
      </div>
    </Section>
  );
}
