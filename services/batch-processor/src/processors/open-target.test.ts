import { open, prepare, send } from './fixtures/targets';

const COLUMNS = ['id', 'Full Name', 'price as of'];
const badRow = (reason) => expect.objectContaining({ code: 'BAD_ROW', message: expect.stringContaining(reason) });

test('a job that calls nothing copies rows through', async () => {
  const target = await open({}, COLUMNS);
  expect(target.shape).toMatchObject({ outputFields: COLUMNS, openEnded: false, unverifiedFields: [] });
  expect(await send(target, 1, '', null)).toEqual([1, '', null]);
});

test('output fields choose, order and rename columns', async () => {
  const target = await open({ output: { fields: ['price as of', 'full_name', 'input.id as key', '_code'] } }, COLUMNS);
  expect(target.shape.outputFields).toEqual(['price as of', 'full_name', 'key', '_code']);
  expect(await send(target, '1', 'Ada', 'May')).toEqual(['May', 'Ada', '1', 'OK']);
});

test.each([
  [['nmae'], 'no field "nmae". The columns are: id, Full Name, price as of.'],
  [['id', 'Full Name as id'], '"id" twice'],
])('output fields %j are refused', async (fields, message) => {
  await expect(open({ output: { fields } }, COLUMNS)).rejects.toThrow(message);
});

test('a row with extra values is bad, even if short ones are padded', async () => {
  const target = await open({ input: { padShortRows: true } }, COLUMNS);
  expect(() => prepare(target, '1', 'Lovelace', 'Ada', 'May')).toThrow(badRow('Left over: "May"'));
  expect(await send(target, '1')).toEqual(['1', '', '']);
});

test('a short row is bad only if it lacks a column that the job uses', async () => {
  const target = await open({ output: { fields: ['Full Name'] } }, COLUMNS);
  expect(await send(target, '1', 'Ada')).toEqual(['Ada']);
  expect(() => prepare(target, '1')).toThrow(badRow('none for column "Full Name". Set input.padShortRows'));
});

test.each(['(2 rows affected)', '```', 'End of report'])('the footer %j is to be skipped, not padded', async (line) => {
  const target = await open({}, COLUMNS);
  expect(() => prepare(target, line)).toThrow('input.comment');
  expect(() => prepare(target, line)).not.toThrow('padShortRows');
});

test.each([
  ['INTEGER', '12', '1.5'],
  ['REAL', '1.500', 'much'],
  ['LOGICAL', 'true', 'perhaps'],
  ['DATE_TIME', '2026-01-31', '2026-02-30'],
  ['DATE_TIME', '2026-01-31T08:00:00', 'tomorrow'],
])('a variable of type %s can be %s and not %s', async (type, good, bad) => {
  await expect(open({ variables: { v: { type, value: good } } }, COLUMNS)).resolves.toBeDefined();
  await expect(open({ variables: { v: { type, value: bad } } }, COLUMNS)).rejects.toThrow(`variables.v has the type`);
});
