import { utimesSync } from 'node:fs';
import { text as readAll } from 'node:stream/consumers';
import { Workspace } from '../support/workspace';
import { launchChromium } from './chromium';
import { serveConsole } from './serve-console';

const csvFile = (name, text) => ({ name, mimeType: 'text/csv', buffer: Buffer.from(text) });

/** The tests of a file share one server and one browser. Each has a new page, and fails if that page has an error. */
export let work, server, url, rowcall, page;
let browser, complaints;

export function withConsole(...flags) {
  beforeAll(async () => {
    work = new Workspace();
    [{ server, url, rowcall }, browser] = await Promise.all([serveConsole(work, ...flags), launchChromium()]);
  });
  afterAll(async () => {
    await browser?.close();
    await rowcall?.close();
    await work.close();
  });

  beforeEach(async () => {
    complaints = [];
    await openPage();
  });
  afterEach(async () => {
    await page.close();
    expect(complaints).toEqual([]);
  });
}

/** Replaces the page with one that shares nothing with it, as a colleague's would. */
export async function openPage() {
  await page?.close();
  page = await browser.newPage({ baseURL: url, locale: 'en-GB' });
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && complaints.push(message.text()));
}

/** Saves a file as a person would, some seconds after it was last saved. */
export function saveLater(name, text) {
  work.write(name, text);
  const later = new Date(Date.now() + 10_000);
  utimesSync(work.path(name), later, later);
}

export function forgetComplaints() {
  complaints = [];
}

export const button = (name, within = page) => within.getByRole('button', { name, exact: true });
export const card = (name) => page.getByRole('region', { name, exact: true });
export const field = (label) => page.getByLabel(label, { exact: true });
export const unfold = (title) => page.locator('summary').getByText(title, { exact: true }).click();
export const confirm = (name) => button(name, page.getByRole('dialog')).click();
export const expectText = (text, within = page) => within.getByText(text).first().waitFor();
export const expectState = (state) => expectText(state, page.getByRole('heading', { level: 1 }));
export const chooseFile = (name, text) => field('Input file').setInputFiles(csvFile(name, text));

const editor = (name) => page.getByRole('textbox', { name, exact: true });

async function replaceText(name, text) {
  for (const key of ['ControlOrMeta+a', 'Backspace']) await editor(name).press(key);
  await page.keyboard.insertText(text);
}

export const writeJobFile = (text) => replaceText('Job file', text);

export async function writeScript(source) {
  await button('Script').click();
  await replaceText('Script', source);
}

export async function jobFileText() {
  return `${(await editor('Job file').locator('.cm-line').allTextContents()).join('\n').trimEnd()}\n`;
}

/** The line of an editor that is marked as faulty. */
export function markedLine(name) {
  return editor(name).locator('.cm-line:has(.cm-lintRange-error)').textContent();
}

export async function download(from, name = 'Download CSV') {
  const [file] = await Promise.all([page.waitForEvent('download'), button(name, card(from)).click()]);
  return { name: file.suggestedFilename(), text: await readAll(await file.createReadStream()) };
}

export const triggerRow = (name) => card('Triggers').getByRole('row', { name });

/** The server carries out the next such request, and its answer never reaches the page. */
export function loseAnswer(method) {
  return page.route(`**/api/${method}`, (route) => route.fetch().then(() => route.abort()), { times: 1 });
}
