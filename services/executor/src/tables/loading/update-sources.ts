import { Columns } from '#rows/columns';
import type { TableColumn } from '#connectors/databases/driver/tables';
import type { Filler } from './fillers';
import type { FieldOrigin, UpdateSettings } from './load';

export interface UpdateSource extends Filler, Pick<FieldOrigin, 'from' | 'isPicked' | 'unsetName'> {
  /** The place of the input's cell that it may only echo. */
  echoes: number | undefined;
}

/** Sorts out which of an update's fields find a row, and which are written to it. */
export class UpdateSources {
  private readonly all: UpdateSource[];
  private readonly finders = new Set<UpdateSource>();

  constructor(
    { origins }: UpdateSettings,
    fillers: Filler[],
    private readonly columnFor: (name: string) => TableColumn | undefined,
    where: string,
  ) {
    const ofInput = origins.flatMap(({ name, from }, index) => (from === 'input' ? { name, index } : []));
    const inputs = new Columns(ofInput.map(({ name }) => name));
    this.all = fillers.map((filler) => {
      if (filler.setting) return { ...filler, from: 'chosen', echoes: undefined };
      const { name, echoes, ...origin } = origins[filler.field!.index]!;
      const namesake = echoes === undefined ? undefined : (inputs.find(echoes, where) ?? inputs.find(name, where));
      return { ...filler, ...origin, column: name, echoes: namesake && ofInput[namesake.index]!.index };
    });
  }

  /** A service's `id` may be its own, so a reply gives the key only if the job picks it or nothing else does. */
  ofKey(column: TableColumn): UpdateSource | undefined {
    const ofReply = this.fitting(column).find(({ from }) => from === 'reply');
    return this.take(column, ofReply?.isPicked ? ['chosen', 'reply'] : ['chosen', 'input', 'reply']);
  }

  ofUnchanged(column: TableColumn): UpdateSource | undefined {
    return this.take(column, ['input', 'chosen']);
  }

  /** Call it once the key and the unchanged columns have taken theirs. */
  get written(): UpdateSource[] {
    return this.all.filter((source) => source.from !== 'input' && !this.finders.has(source));
  }

  /** Whether the key may be for other rows than the input's, so that an equal value in the input is no echo. */
  get findsOtherRows(): boolean {
    return [...this.finders].some(({ from }) => from === 'reply');
  }

  private fitting(column: TableColumn): UpdateSource[] {
    return this.all.filter((source) => this.columnFor(source.column) === column);
  }

  private take(column: TableColumn, preferred: FieldOrigin['from'][]): UpdateSource | undefined {
    const fitting = this.fitting(column);
    const [taken] = preferred.flatMap((from) => fitting.filter((source) => source.from === from));
    if (taken) this.finders.add(taken);
    return taken;
  }
}
