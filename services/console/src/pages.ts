import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { codeOf, NotFoundError } from '#platform/errors';

const BUNDLE = join(__dirname, '../web');
const TYPES = { html: 'text/html', js: 'text/javascript', css: 'text/css', svg: 'image/svg+xml', txt: 'text/plain' };
// No slash, so no way out of the folder.
const ASSET = /^\/assets\/([\w-]+\.(js|css|svg|txt))$/;

/** Sends a file of the bundle. Any other path gets the one page, whose code reads the address. */
export async function sendPage(path: string, response: ServerResponse): Promise<void> {
  const [, name = 'index.html', ending = 'html'] = ASSET.exec(path) ?? [];
  const content = await readFile(join(BUNDLE, name)).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new NotFoundError(
      ending === 'html' ? 'The console is not built. Run "npm run build".' : `There is no ${path}.`,
    );
  });
  response.writeHead(200, { 'content-type': `${TYPES[ending as keyof typeof TYPES]}; charset=utf-8` }).end(content);
}
