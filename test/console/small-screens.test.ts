import { customers } from '../support/target';
import { describeWithChromium } from './chromium';
import { button, chooseFile, expectText, page, rowcall, withConsole, writeJobFile } from './console-page';

/** The controls that reach past the screen's edge, or lie over another. */
function misplacedControls() {
  return page.locator('button, input, select, textarea, .top a').evaluateAll((all) => {
    const shown = all.filter((control) => control.checkVisibility());
    const boxes = shown.map((control) => control.getBoundingClientRect());
    const overlap = (a, b) =>
      a !== b && a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
    return shown
      .filter((_, i) => boxes[i].right > globalThis.innerWidth || boxes.some((other) => overlap(boxes[i], other)))
      .map((control) => control.outerHTML);
  });
}

describeWithChromium('on a small screen', () => {
  withConsole();

  async function expectAllToFit() {
    for (const width of [790, 600, 360]) {
      await page.setViewportSize({ width, height: 800 });
      expect(await misplacedControls()).toEqual([]);
    }
  }

  test('fields do not overlap, and buttons stay on the screen', async () => {
    await page.goto('/new');
    await writeJobFile('grpc: {address: "127.0.0.1:1", method: a.B/C}\nmapping: {id: name}');
    await chooseFile('in.csv', customers(2));
    await expectText('2 rows');
    for (const kind of ['gRPC', 'HTTP', 'Script']) {
      await button(kind).click();
      await page.locator('details').evaluateAll((all) => all.forEach((details) => (details.open = true)));
      await expectAllToFit();
    }

    const triggers = [{ cron: { expression: '30 2 1 1 *' } }];
    const job = { name: 'a-job-with-quite-a-long-name', input: { text: customers(2) } };
    await rowcall.definitions.apply({ ...job, triggers });
    await page.goto('/triggers');
    await button('Fire now').waitFor();
    await expectAllToFit();

    await rowcall.run({ ...job, output: { table: 'shops', database: 'warehouse.sqlite' } });
    await page.goto('/batches?database=warehouse.sqlite');
    await button('Roll back…').waitFor();
    await expectAllToFit();

    await page.goto(`/runs/${(await rowcall.run(job, { limit: 1 })).id}`);
    await button('Restart').waitFor();
    await expectAllToFit();
  });

  test("a workflow's failed node is brought into view", async () => {
    const steps = ['b', 'c', 'd', 'e'].map((name, i) => ({ name, from: ['abcd'[i]], job: {} }));
    const failing = {
      name: 'f',
      from: ['e'],
      job: { script: { source: 'export function consume(row, ctx) { ctx.reject("no"); }' } },
    };
    const { id } = await rowcall.run({
      nodes: [{ name: 'a', job: { input: { text: customers(1) } } }, ...steps, failing],
    });
    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto(`/runs/${id}`);

    await page.locator('.node.bad').waitFor();
    await page.waitForFunction('document.querySelector(".node.bad").getBoundingClientRect().right <= 390');
    expect((await page.getByTitle('a', { exact: true }).boundingBox()).x).toBeLessThan(0);
  });
});
