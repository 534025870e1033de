import { createContext, use } from 'react';
import type { JobFileProblem } from '../../src/job-file-answers';
import type { DraftStore } from './draft';
import type { JobText, Path } from './job-text';

/** What every part of the form is given. */
export interface Form {
  store: DraftStore;
  job: JobText;
  /** Those of the input, once there is one. */
  columns: string[];
  problems: JobFileProblem[];
  /** Nothing may be sent while a credential would go to an address that it was not entered for. */
  held: boolean;
  edit: (change: (job: JobText) => JobText) => void;
  set: (path: Path, value: unknown) => void;
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useForm(): Form {
  return use(FormContext)!;
}
