// What the paths under /job-file answer. The browser's code takes its types from here.

export interface JobFileProblem {
  line: number;
  message: string;
}

/** A job or a workflow is in protobuf's JSON mapping. Both are missing if the text is neither. */
export interface ReadJobFile {
  problems: JobFileProblem[];
  job?: object;
  workflow?: object;
  /** The settings with which the job's file must be uploaded, as JSON. */
  uploadSettings?: string;
}

/** A file that the server has read into a dataset. */
export interface Upload {
  name: string;
  dataset: string;
  /** Those that it was read with, as JSON. */
  settings: string;
}

export interface ReopenedRun {
  text: string;
  upload?: Upload;
  /** Of a workflow, the options that chose how its nodes run. */
  options?: { node: string; teach: boolean; deactivate?: boolean; keep: string[] };
}
