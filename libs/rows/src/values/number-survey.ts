import { numberReadings, type DecimalMark } from './number-spellings';
import { contradiction, refusal, type ColumnPlace, type Sighting } from './sighting';

const PLAIN_INTEGER = /^-?\d+$/;
const PLAIN_DECIMAL = { '.': /^-?\d+\.\d+$/, ',': /^-?\d+,\d+$/ };

/** What is known from outside a column whose own values do not show its decimal mark. */
export interface NumberContext {
  /** The mark that the other numeric columns show, if they agree. */
  othersMark: DecimalMark | undefined;
  /** Whether the file's format goes with decimal points. */
  pointIsUsual: boolean;
}

/** Finds the decimal mark of one column. */
export class NumberSurvey {
  /** By mark, a value that only that decimal mark can read, such as 12,5 or 1.234.567 for the comma. */
  private readonly proofs: Partial<Record<DecimalMark, Sighting>> = {};
  /** By the mark in it, a value such as 1,234, where the mark may stand before decimals or between thousands. */
  private readonly doubts: Partial<Record<DecimalMark, Sighting>> = {};
  private assumed: (Sighting & { mark: DecimalMark }) | undefined;
  private sawPointZeros = false;
  private sawOtherSpelling = false;

  constructor(
    private readonly place: ColumnPlace,
    private readonly holdsIntegers: boolean,
  ) {}

  /** The decimal mark that the column's own values prove. */
  get shownMark(): DecimalMark | undefined {
    return this.proofs['.'] ? '.' : this.proofs[','] && ',';
  }

  /** A pattern for common values that can no longer change the decision. The empty one never could. */
  get settledValues(): string {
    const { shownMark } = this;
    const thousands = shownMark === '.' ? ',' : '[.]';
    if (shownMark) return String.raw`-?\d+(?:(?:${thousands}\d{3})*[${shownMark}]\d+)?|`;
    return this.sawOtherSpelling ? String.raw`-?\d+|` : '';
  }

  /** Grows with each value that could change the decision. */
  get findings(): number {
    const { proofs, doubts, sawPointZeros, sawOtherSpelling } = this;
    return [...Object.keys(proofs), ...Object.keys(doubts), sawPointZeros, sawOtherSpelling].filter(Boolean).length;
  }

  add(text: string, line: number, file?: string): void {
    const { shownMark } = this;
    if (shownMark && PLAIN_DECIMAL[shownMark].test(text)) return;
    if (PLAIN_INTEGER.test(text)) {
      this.sawOtherSpelling = true;
      return;
    }

    const { '.': withPoint, ',': withComma } = numberReadings(text);
    if (withPoint === withComma) return;
    if (withPoint && withComma) {
      this.doubts[withPoint.includes('.') ? '.' : ','] ??= { line, text, file };
      if (withPoint.endsWith('.000')) this.sawPointZeros = true;
      else this.sawOtherSpelling = true;
    } else {
      this.proofs[withPoint ? '.' : ','] ??= { line, text, file };
    }
  }

  /** @throws InvalidError if the values disagree, or nothing settles them. */
  decide(context: NumberContext): DecimalMark | undefined {
    const { '.': point, ',': comma } = this.proofs;
    if (point && comma) {
      const [needsPoint, needsComma] = ['needs "." as the decimal mark', 'needs "," as the decimal mark'];
      throw contradiction(
        this.place,
        { ...point, shows: needsPoint },
        { ...comma, shows: needsComma },
        'input.decimalMark',
      );
    }
    const { doubt, assumed } = this;
    if (!doubt) return this.shownMark;
    const mark = this.shownMark ?? this.likelyMark(context);
    if (mark && assumed && mark !== assumed.mark) {
      throw refusal(
        this.place,
        assumed,
        `was read with "${assumed.mark}" as the decimal mark, but later rows need "${mark}". Set input.decimalMark`,
      );
    }
    if (mark) return mark;

    const readings = numberReadings(doubt.text);
    throw refusal(
      this.place,
      doubt,
      `could be ${readings['.']} or ${readings[',']}. Set input.decimalMark to "." or ","`,
    );
  }

  /** Says that the values so far have been used, so that later ones may not change their reading. */
  keepAssumption(context: NumberContext): void {
    const mark = this.shownMark ? undefined : this.likelyMark(context);
    this.assumed = mark && this.doubt && { ...this.doubt, mark };
  }

  private get doubt(): Sighting | undefined {
    return this.doubts[','] ?? this.doubts['.'];
  }

  private likelyMark({ othersMark, pointIsUsual }: NumberContext): DecimalMark | undefined {
    // The format says that 1.234 has a decimal point and the neighbours say that it has not: neither outweighs.
    if (pointIsUsual && othersMark === ',' && this.doubts['.']) return undefined;
    return othersMark ?? (pointIsUsual && this.suitsPoint() ? '.' : undefined);
  }

  private suitsPoint(): boolean {
    // Among integers, 1,234 has thousands. So may 1.000, unless every value is padded like that.
    return this.holdsIntegers ? !(this.sawPointZeros && this.sawOtherSpelling) : !this.doubts[','];
  }
}
