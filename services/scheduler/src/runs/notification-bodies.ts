import type { Notify_Format } from '#contracts/job';

/** The run as JSON, with a line about it in `text`. */
interface Summary {
  text: string;
}

type Body = (summary: Summary) => object;

const BODIES = {
  RUN: (summary) => summary,
  TEXT: ({ text }) => ({ text }),
  DISCORD: ({ text }) => ({ content: text }),
  TEAMS: ({ text }) => {
    // Unlike a TextBlock, a TextRun is not read as Markdown.
    const body = [{ type: 'RichTextBlock', inlines: [{ type: 'TextRun', text }] }];
    const content = { type: 'AdaptiveCard', version: '1.2', body };
    return { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }] };
  },
} satisfies Partial<Record<Notify_Format, Body>>;

/** By a webhook's host and path. */
const KNOWN_WEBHOOKS: [RegExp, Body][] = [
  [/^(chat\.googleapis\.com|hooks\.slack\.com\/services)\//, BODIES.TEXT],
  [/^(\w+\.)?discord(app)?\.com\/api\/(v\d+\/)?webhooks\/\d+\/[^/]+\/?$/, BODIES.DISCORD],
  // A workflow in Teams needs the card. It has the same address as any other flow, which may read the run.
  [/^[^/]+\.(logic\.azure|api\.powerplatform)\.com\//, (summary) => ({ ...summary, ...BODIES.TEAMS(summary) })],
];

/** What is posted to `url`. Chat services refuse or drop a body that is not in their own format. */
export function notificationBody(summary: Summary, format: Notify_Format, { hostname, pathname }: URL): object {
  if (format in BODIES) return BODIES[format as keyof typeof BODIES](summary);
  const [, body = BODIES.RUN] = KNOWN_WEBHOOKS.find(([address]) => address.test(hostname + pathname)) ?? [];
  return body(summary);
}
