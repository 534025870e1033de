import { EMPTY_DRAFT } from './draft';

/** Outlives the page, so that a run that failed can be changed and submitted again. A reload clears it. */
export const lastForm = {
  draft: EMPTY_DRAFT,
  /** The id of the run that it last started. */
  run: '',
};
