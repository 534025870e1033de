import { Injectable } from '@nestjs/common';
import type { Job } from '#contracts/job';
import { kindOf } from '#job/kinds/kinds';
import type { Work } from '../checkpoints/ledger';
import { CallWork } from './call/call-work';
import { ScriptWork } from './script/script-work';

@Injectable()
export class Kinds {
  constructor(
    private readonly call: CallWork,
    private readonly script: ScriptWork,
  ) {}

  /** The rows of a copy that are not passed through in planning are answered one by one, as calls are. */
  workOf(job: Job): Work {
    return { call: this.call, script: this.script, copy: this.call }[kindOf(job).work];
  }
}
