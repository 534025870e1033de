import { parseParameters } from './parameters';

test('only Package is required', () => {
  expect(parseParameters(['/Package=/user/a b.yaml'])).toEqual({
    launch: { path: '/user/a b.yaml', node: '', assignments: [] },
    teach: false,
    save: false,
    server: 'localhost:4386',
  });
});

test('parameters come in both forms and any case, and all others are variables', () => {
  const args = '-package=p /NODE=n -teach /Deactivate -Address=::1 /port=1 -userName=u /Password= /save';

  expect(parseParameters([...args.split(' '), '/.Port=a=b', '-Port1.Var='])).toEqual({
    launch: {
      path: 'p',
      node: 'n',
      assignments: [
        { name: '.Port', value: 'a=b' },
        { name: 'Port1.Var', value: '' },
      ],
    },
    teach: true,
    deactivate: true,
    save: true,
    server: '[::1]:1',
    user: 'u',
    password: '',
  });
});

test.each([
  ['/Teach', 'Package is required'],
  ['/Package=p /Deactivate=1', 'must be true or false'],
  ['/Package=p /Port=http', 'from 1 to 65535'],
  ['/Package=p /Address=host:1', 'Give its port as /Port'],
  ['/Package=p /Node', 'Node needs a value'],
  ['/Package=p -package=q', 'given twice'],
  ['/Package=p /Teech', 'taken for a variable'],
  ['/Package=my file', 'Argument 2'],
])('%s is refused', (line, message) => {
  expect(() => parseParameters(line.split(' '))).toThrow(message);
});
