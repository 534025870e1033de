import { useSyncExternalStore } from 'react';
import type { Upload } from '../../src/job-file-answers';
import { followCredentials, type Recipients } from './recipients';
import { JobText } from './job-text';

/** All that the form holds. The job file is the only copy of the settings, and each field reads and writes it. */
export interface Draft {
  text: string;
  /** The file that `input.file` stands for. It has a dataset once the server has read it. */
  upload?: Pick<Upload, 'name'> & Partial<Upload>;
  /** The settings of the kinds of processor that are not chosen, as YAML by key, so that switching loses nothing. */
  setAside: Record<string, Record<string, string | undefined>>;
  recipients: Recipients;
}

const stores = new Map<string, DraftStore>();

/** Keeps a draft in the tab's session storage, so that it lasts through a reload. */
export class DraftStore {
  draft: Draft;
  job: JobText;
  /** A browser gives no way to keep it through a reload. */
  file?: File;
  /** Those chosen for the nodes of a workflow, by the dataset that each has become. */
  nodeFiles = new Map<string, File>();
  private readonly listeners = new Set<() => void>();

  private constructor(
    private readonly key: string,
    first: Pick<Draft, 'text' | 'upload'>,
  ) {
    const kept = sessionStorage.getItem(key);
    this.draft = kept ? JSON.parse(kept) : blank(first);
    this.job = new JobText(this.draft.text);
  }

  /** `first` is what the draft starts with, if there is none of this name. */
  static named(name: string, first: Pick<Draft, 'text' | 'upload'>): DraftStore {
    if (!stores.has(name)) stores.set(name, new DraftStore(`draft ${name}`, first));
    return stores.get(name)!;
  }

  update(changes: Partial<Draft>): void {
    const draft = { ...this.draft, ...changes };
    if (draft.text !== this.job.text) this.job = new JobText(draft.text);
    this.draft = { ...draft, recipients: followCredentials(draft.recipients, this.job) };
    for (const listener of this.listeners) listener();
    try {
      sessionStorage.setItem(this.key, JSON.stringify(this.draft));
    } catch {
      // The storage is full. An older draft must not come back in place of this one.
      sessionStorage.removeItem(this.key);
    }
  }

  copy({ draft, file, nodeFiles }: DraftStore): void {
    this.file = file;
    this.nodeFiles = nodeFiles;
    this.update(draft);
  }

  reset(first: Pick<Draft, 'text' | 'upload'>): void {
    this.file = undefined;
    this.update({ upload: undefined, ...blank(first) });
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };
}

function blank(first: Pick<Draft, 'text' | 'upload'>): Draft {
  return { ...first, setAside: {}, recipients: followCredentials({}, new JobText(first.text)) };
}

export function useDraft(store: DraftStore): Draft {
  return useSyncExternalStore(store.subscribe, () => store.draft);
}
