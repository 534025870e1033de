import { Column, Entity, PrimaryColumn } from 'typeorm';
import { Definition } from '#contracts/definition';
import { MessageColumn } from '#platform/store/schema';

@Entity('rowcall_definitions')
export class DefinitionRecord {
  @PrimaryColumn() name!: string;
  @MessageColumn(Definition) definition!: Definition;
  /** When a run of this name last completed. */
  @Column({ type: Number, nullable: true }) lastSuccessAt?: number | null;
}
