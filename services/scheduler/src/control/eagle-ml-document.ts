import { SaxesParser } from 'saxes';
import { InvalidError, messageOf } from '#platform/errors';

const PARAMETER = 'EagleML/taskParameters/taskParameter';

/** The name and value of each task parameter in a RunTaskRequest. @throws InvalidError */
export function taskParametersIn(xml: string): { name: string; value: string }[] {
  const parameters: { name: string; value: string }[] = [];
  const open: string[] = [];
  const parser = new SaxesParser({ xmlns: true });

  parser.on('error', (cause) => {
    throw new InvalidError(`The request is not well-formed XML: ${messageOf(cause)}`, { cause });
  });
  // Entities can be declared nowhere else.
  parser.on('doctype', () => {
    throw new InvalidError('The request has a DTD, which is not allowed.');
  });
  parser.on('opentag', ({ local, attributes }) => {
    if (open.length === 0) checkRoot(local, Object.values(attributes));
    open.push(local);
    if (isAt(open, PARAMETER)) parameters.push({ name: '', value: '' });
  });
  parser.on('closetag', () => open.pop());
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (text) => {
      for (const part of ['name', 'value'] as const)
        if (isAt(open, `${PARAMETER}/${part}`)) parameters.at(-1)![part] += text;
    });
  }

  parser.write(xml).close();
  return parameters.map(({ name, value }) => ({ name: name.trim(), value: value.trim() }));
}

function isAt(open: string[], path: string): boolean {
  const steps = path.split('/');
  return open.length === steps.length && steps.every((step, depth) => step === open[depth]);
}

function checkRoot(element: string, attributes: { local: string; value: string }[]): void {
  const types = attributes.filter(({ local }) => local === 'eaglemlType' || local === 'type');
  if (element !== 'EagleML' || types.some(({ value }) => !/(^|:)RunTaskRequest$/.test(value)))
    throw new InvalidError('The request must be an EagleML element of the type RunTaskRequest.');
}
