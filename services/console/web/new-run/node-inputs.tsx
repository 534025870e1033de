import { useMutation } from '@tanstack/react-query';
import { jobFile, upload } from '../api/client';
import { useRead } from '../api/queries';
import { Card } from '../ui/card';
import { FileDrop } from '../ui/file-drop';
import { Loading, Problem } from '../ui/states';
import { useForm } from './form';
import type { JobText, Path } from './job-text';
import { withSource } from './use-input';

interface FedNode {
  name: string;
  /** Of its job's `input`. */
  path: Path;
}

/** The nodes of a workflow that read a file, an upload or text of their own. */
function fedNodes(job: JobText, group: Path = [], prefix = ''): FedNode[] {
  const nodes = job.get([...group, 'nodes']);
  return (Array.isArray(nodes) ? nodes : []).flatMap((_, index) => {
    const node = [...group, 'nodes', String(index)];
    const [name, path] = [prefix + job.string([...node, 'name']), [...node, 'job', 'input']];
    const isFed = ['file', 'text', 'dataset'].some((key) => job.has([...path, key]));
    return isFed ? [{ name, path }] : fedNodes(job, node, `${name}/`);
  });
}

/** A node's dataset is empty from the choice of a file until the server has read it, so that no older rows are sent. */
export function awaitsUpload(job: JobText): boolean {
  return fedNodes(job).some(({ path }) => job.get([...path, 'dataset']) === '');
}

export function NodeInputs() {
  const nodes = fedNodes(useForm().job);
  if (nodes.length === 0) return null;
  return (
    <Card title="Inputs" note="A file is read as its node's settings say when you choose it.">
      {nodes.map((node) => (
        <NodeInput key={node.name} {...node} />
      ))}
    </Card>
  );
}

function NodeInput({ name, path }: FedNode) {
  const { store, job, edit } = useForm();
  const dataset = job.string([...path, 'dataset']);
  const uploaded = useRead('datasets', 'getDataset', { dataset }, { enabled: dataset !== '', once: true });
  const sending = useMutation({
    async mutationFn(file: File) {
      const { uploadSettings, problems } = await jobFile('read', JSON.stringify({ input: store.job.get(path) }));
      if (uploadSettings === undefined) throw new Error(problems[0]?.message);
      return upload(file, JSON.parse(uploadSettings), {});
    },
  });

  function setDataset(id: string): void {
    // The nodes may have moved while the file was being read.
    const node = fedNodes(store.job).find((each) => each.name === name);
    if (node) edit((before) => withSource(before, node.path, 'dataset', id));
  }
  function choose(file: File): void {
    setDataset('');
    sending.mutate(file, {
      onSuccess({ id }) {
        store.nodeFiles.set(id, file);
        setDataset(id);
      },
    });
  }
  const fileName = dataset ? uploaded.data?.dataset?.name : undefined;
  return (
    <>
      <div className="body">
        <p className="muted">Node {name}</p>
        <FileDrop label={`Input file of ${name}`} name={fileName} hint="In place of its present rows" onFile={choose} />
      </div>
      {sending.isPending && <Loading />}
      <Problem error={sending.error} />
    </>
  );
}
