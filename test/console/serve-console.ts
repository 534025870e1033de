import { connect } from '#sdk';

/** Starts a server whose files are the workspace's, and returns the console's URL and a client. */
export async function serveConsole(work, ...flags) {
  const server = await work.serve('--files', '.', ...flags);
  return { server, url: /http:\S+/.exec(server.stdout)?.[0], rowcall: connect(server.address) };
}
