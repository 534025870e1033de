import { yaml } from '@codemirror/lang-yaml';
import { useRef } from 'react';
import { CodeEditor, type EditorHandle } from '../editor/code-editor';
import { Card } from '../ui/card';
import { CopyButton } from '../ui/copy-button';
import { useForm } from './form';

const YAML = yaml();

export function JobFilePane() {
  const { store, job, problems } = useForm();
  const editor = useRef<EditorHandle>(null);
  return (
    <Card title="Job file" note="takes every setting" actions={<CopyButton text={job.text} />}>
      <CodeEditor
        ref={editor}
        label="Job file"
        language={YAML}
        text={job.text}
        marks={problems}
        onText={(text) => store.update({ text })}
      />
      {problems.map(({ line, message }, index) => (
        <button key={index} className="problem" onClick={() => editor.current!.jumpTo({ line })}>
          <code className="bad toned">Line {line}</code> {message}
        </button>
      ))}
    </Card>
  );
}
