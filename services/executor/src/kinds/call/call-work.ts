import { Injectable } from '@nestjs/common';
import { Store } from '#platform/store/store';
import { splitUndecoded } from '#rows/block';
import { DatasetReader } from '../../datasets/dataset-reader';
import { Datasets } from '../../datasets/datasets';
import type { FullPlan } from '../../executions/executions';
import { historyOf } from '../../executions/marks';
import { RowMarks } from '../../executions/row-marks';
import { settleSent } from '../../checkpoints/sent-rows';
import { inWholeBatches } from '../../partitioning/batch-plan';
import { Checkpointer } from './checkpointer';
import { failuresAllowed } from '../../checkpoints/claims';
import type { Attempt, Ledger, Work } from '../../checkpoints/ledger';
import { Recorder } from './recorder';
import { Window } from '../../checkpoints/window';

@Injectable()
export class CallWork implements Work {
  readonly finishesRowsInFlight = true;

  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly store: Store,
  ) {}

  /** The result of a call does not depend on other rows, so all are kept. Withdrawn rows need a copy to come back to. */
  async outputForRedrive({ outputDataset }: FullPlan): Promise<string> {
    const output = await this.datasets.get(outputDataset);
    return output.withdrawn ? (await this.datasets.create(output, this.reader.blocks(output.id))).id : output.id;
  }

  async openLedger({ claim, range, borders, pace, commit }: Attempt): Promise<Ledger> {
    const { reader, store } = this;
    const { inputDataset, outputDataset, rejectsDataset } = claim.plan;
    const marks = await RowMarks.read(store, historyOf(claim, claim.plan), claim.rows);
    await settleSent(claim, marks, reader, commit);

    const done = await reader.rowSet([outputDataset, rejectsDataset], range);
    const input = inWholeBatches(reader.rowsExcept(inputDataset, done, splitUndecoded), borders, claim.plan.files);
    const exempt = marks.rows('EXEMPT').filter((row) => !done.has(row));
    const window = new Window(pace, borders, done.missing());
    const recorder = new Recorder(claim, marks, commit);
    return new Checkpointer(input, window, marks, recorder, failuresAllowed(claim) + exempt.length);
  }
}
