import { VERBATIM } from '../row-pattern';
import { centuryDoubt, NEEDS_ZONE, orderDoubt } from './date-doubts';
import type { DateFormat } from './date-format';
import type { DateReadings } from './date-spellings';
import { contradiction, refusal, type ColumnPlace, type Sighting } from './sighting';

const DAY = String.raw`\d{4}-\d\d-\d\d`;
const MONTH = String.raw`(?:0?\d|1[0-2])`;
const INSTANT = String.raw`${DAY}[T ][\d:.]+(?:Z|[+-]\d\d:\d\d)`;
const ISO_DATE = new RegExp(`^${DAY}`);
const ISO_INSTANT = new RegExp(`^${INSTANT}$`);

interface Doubt extends Sighting {
  complaint: string;
}

/** Finds whether the dates of one column start with the day or the month, and whether they lack a setting. */
export class DateSurvey {
  private dayFirstProof: Sighting | undefined;
  private monthFirstProof: Sighting | undefined;
  /** A value that either proof would settle. */
  private orderDoubt: Doubt | undefined;
  /** A value such as 03.04.2025, which starts with its day unless another proves otherwise. */
  private dotted: Sighting | undefined;
  private assumedDayFirst: Sighting | undefined;
  /** A value that only a setting can settle. */
  private lastingDoubt: Doubt | undefined;

  constructor(
    private readonly place: ColumnPlace,
    private readonly format: DateFormat,
    /** Whether the values become instants, and the job names no zone for them. */
    private readonly lacksZone: boolean,
  ) {}

  /** A pattern for common values that cannot change the decision, the empty one among them. */
  get settledValues(): string {
    if (this.lacksZone && !this.needsSetting) return `${INSTANT}|`;
    const { dayFirstProof, monthFirstProof } = this;
    const mark = dayFirstProof || monthFirstProof || this.orderDoubt ? '[-/.]' : this.dotted ? '[.]' : '(?!)';
    const [first, second] = [dayFirstProof, monthFirstProof].map((proof) => (proof ? String.raw`\d\d?` : MONTH));
    return String.raw`(?:${DAY}|${first}${mark}${second}${mark}\d{4})${VERBATIM}|`;
  }

  get needsSetting(): boolean {
    return this.lastingDoubt !== undefined;
  }

  /** Grows with each value that could change the decision. */
  get findings(): number {
    const { dayFirstProof, monthFirstProof, dotted, lastingDoubt } = this;
    return [dayFirstProof, monthFirstProof, this.orderDoubt, dotted, lastingDoubt].filter(Boolean).length;
  }

  add(text: string, line: number, file?: string): void {
    if ((this.lacksZone ? ISO_INSTANT : ISO_DATE).test(text)) return;
    const readings = this.format.readings(text);
    if (!readings) return;

    if (this.format.dayFirst === undefined) this.noteOrder(readings, { line, text, file });
    const complaint = centuryDoubt(readings) ?? (this.lacksZone && readings.time?.offset === undefined && NEEDS_ZONE);
    if (complaint) this.lastingDoubt ??= { line, text, file, complaint };
  }

  /**
   * Whether the day comes first, if any value shows it.
   *
   * @throws InvalidError if the values disagree, or need a setting.
   */
  decide(): boolean | undefined {
    const { dayFirstProof, monthFirstProof } = this;
    const dayFirst = dayFirstProof ?? this.assumedDayFirst;
    if (dayFirst && monthFirstProof) {
      throw contradiction(
        this.place,
        { ...dayFirst, shows: dayFirstProof ? 'starts with its day' : 'was read as starting with its day' },
        { ...monthFirstProof, shows: 'starts with its month' },
        'input.dateFormat',
      );
    }
    const isProven = dayFirstProof !== undefined || monthFirstProof !== undefined;
    const doubt = (isProven ? undefined : this.orderDoubt) ?? this.lastingDoubt;
    if (doubt) throw refusal(this.place, doubt, doubt.complaint);
    return isProven ? dayFirstProof !== undefined : undefined;
  }

  /** Says that the values so far have been used, so that later ones may not change their reading. */
  keepAssumption(): void {
    if (!this.monthFirstProof) this.assumedDayFirst = this.dotted;
  }

  private noteOrder(readings: DateReadings, sighting: Sighting): void {
    const complaint = orderDoubt(readings);
    if (complaint) {
      if (readings.dotted) this.dotted ??= sighting;
      else this.orderDoubt ??= { ...sighting, complaint };
    } else if (!readings.monthFirst) {
      this.dayFirstProof ??= sighting;
    } else if (!readings.dayFirst) {
      this.monthFirstProof ??= sighting;
    }
  }
}
