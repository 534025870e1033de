import { Definitions } from '../definitions/definitions';
import { FiringHistory } from './firing-history';
import { FiringTask } from './firing-task';
import { Firings } from './firings';
import { FolderScanner } from './folder-scanner';
import { Intake } from './intake';
import { LoadedBatches } from './loaded-batches';
import { Overlaps } from './overlaps';
import { TriggerLoop } from './trigger-loop';
import { Triggers } from './triggers';
import { WatchedFiles } from './watched-files';

export const TRIGGER_PROVIDERS = [
  Definitions,
  Triggers,
  Firings,
  WatchedFiles,
  Intake,
  LoadedBatches,
  Overlaps,
  FiringHistory,
  FolderScanner,
  FiringTask,
  TriggerLoop,
];
