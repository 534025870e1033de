import { Entity, PrimaryColumn } from 'typeorm';
import { Definition } from '#contracts/definition';
import { MessageColumn } from '#platform/store/schema';

@Entity('rowcall_definitions')
export class DefinitionRecord {
  @PrimaryColumn() name!: string;
  @MessageColumn(Definition) definition!: Definition;
}
