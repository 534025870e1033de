import { Card } from '../ui/card';
import { LIST, Section, Setting, TRIMMED } from './settings';

export function OutputStep() {
  return (
    <Card title="Results" note="are kept with the run, where you can download them">
      <Section title="Columns, and a file or table to write" holds={['output', 'rejects']}>
        <div className="body fields">
          <Setting
            label="Columns"
            at="output.fields"
            spelling={LIST}
            placeholder="the input's, then the reply's"
            size="whole"
          />
          <Setting label="File in the server's --files folder" at="output.file" size="grow" />
          <Setting label="Table" at="output.table" spelling={TRIMMED} />
          <Setting label="Database" at="output.database" spelling={TRIMMED} placeholder="{secret:WAREHOUSE}" />
        </div>
      </Section>
    </Card>
  );
}
