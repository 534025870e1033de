import { customers } from '../support/target';
import { describeWithChromium } from './chromium';
import {
  button,
  card,
  chooseFile,
  expectText,
  field,
  jobFileText,
  markedLine,
  page,
  unfold,
  withConsole,
  work,
  writeScript,
} from './console-page';

const typed = (...body) =>
  [
    "import type { Context, Row } from 'rowcall/script';",
    'const factor = 3;',
    'export function consume(row: Row, ctx: Context) {',
    ...body,
    '}',
  ].join('\n');

describeWithChromium('the script editor', () => {
  withConsole();
  beforeEach(() => page.goto('/new'));

  test('it marks a faulty line, follows record types, jumps by its outline and outlasts a reload', async () => {
    await chooseFile('in.csv', customers(30));
    const faulty = '  ctx.route({ tripled: row.amount * factor });';
    await writeScript(typed(faulty));

    await expectText('1 problem');
    await page.reload();
    expect(await markedLine('Script')).toBe(faulty);
    const outline = page.getByRole('navigation', { name: 'Outline' });
    await button('factor', outline).click();
    await expectText('Line 2, column 7, position 58');
    await button('Hide the outline').click();
    expect(await outline.count()).toBe(0);

    await unfold('Record types');
    await button('Add a record type').click();
    await page.getByLabel('Type of amount').selectOption('REAL');
    await expectText('It compiles');
    await expectText('It has no module state');
    await button('Try the first 20 rows').click();
    await expectText('20 rows passed');
    await expectText('57', card('Output'));
  });

  test("a workbook's numbers are numbers, as in the run", async () => {
    work.write('book.json', JSON.stringify({ input: { text: '{"amount": 2}\n' }, output: { file: 'book.xlsx' } }));
    await work.rowcall('run', 'book.json', '--data', 'other');
    await field('Input file').setInputFiles(work.path('book.xlsx'));
    await writeScript(typed('  ctx.route({ text: row.amount.trim() });'));
    await expectText("'trim' does not exist on type 'number'");

    await writeScript(typed('  ctx.route({ tripled: row.amount * factor });'));
    await expectText('It compiles');
    await button('Try the first 20 rows').click();
    await expectText('1 row passed');
  });

  test('named routes declare themselves, and one that a variable picks can be added', async () => {
    await chooseFile('in.csv', 'id,region\n1,eu\n');
    await writeScript("export function consume(row, ctx) { ctx.route(row, 'odd'); }");
    await button('Remove the route odd').waitFor();
    await writeScript('export function consume() {}');
    await button('Remove the route odd').waitFor({ state: 'detached' });

    await writeScript(typed('  ctx.route(row, row.region);'));
    await expectText('Add each one that it may use');
    await field('Add a route').fill('eu');
    await field('Add a route').press('Enter');
    expect(await jobFileText()).toContain('routes:\n  eu: {}\n');
    await button('Try the first 20 rows').click();
    await expectText('1 row passed, and none would be rejected');
  });

  test('a trial says that it has not reached drain, and can go on to it', async () => {
    await chooseFile('in.csv', customers(30));
    await writeScript("export function consume() {}\nexport function drain(ctx) { ctx.route({ last: 'the end' }); }");
    await button('Try the first 20 rows').click();
    await expectText('drain and endBatch have not run');
    await button('Try all 30 rows').click();

    await expectText('30 rows passed');
    await page.getByRole('cell', { name: 'the end' }).waitFor();
    expect(await page.getByText('have not run').count()).toBe(0);
  });

  test('the Find panel follows dark mode', async () => {
    await page.emulateMedia({ colorScheme: 'dark' });
    await writeScript('// text');
    await page.keyboard.press('ControlOrMeta+f');

    for (const control of [button('next'), field('Find')]) {
      const style = await control.evaluate((element) => {
        const { color, backgroundColor, backgroundImage } = globalThis.getComputedStyle(element);
        return [color, backgroundColor, backgroundImage];
      });
      expect(style).toEqual(['rgb(227, 230, 236)', 'rgb(24, 27, 33)', 'none']);
    }
  });
});
