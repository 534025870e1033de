import { Entity, PrimaryColumn } from 'typeorm';

/** The content of a file that an execution may replace, though its results would now give another. */
@Entity('rowcall_replaceable_files')
export class ReplaceableFileRecord {
  @PrimaryColumn() execution!: string;
  @PrimaryColumn() digest!: string;
}
