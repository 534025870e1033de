import { withoutQuotedValues } from './viewers';

test.each([
  ['from template "key-{id}": it is too long', 'from template "***{id}": it is too long'],
  ['parameters was {"a":"old"} and is now {"a":"n\\"ew"}.', 'parameters was {"a":"***"} and is now {"a":"***"}.'],
  ['however it is put, "https://host/rows?code=key"', 'however it is put, "https://host/rows?code=***"'],
  ['template "{"a": "key"}"', 'template "***"'],
  ['template "["key"]"', 'template "***"'],
  ['cut short in "ke', 'cut short in "***'],
])('%s is masked whatever its wording', (message, shown) => {
  expect(withoutQuotedValues(message)).toBe(shown);
});
