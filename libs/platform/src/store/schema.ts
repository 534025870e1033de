import {
  Column,
  DefaultNamingStrategy,
  type DataSourceOptions,
  type MigrationInterface,
  type QueryRunner,
} from 'typeorm';

type Entity = new () => object;

/** The tables of one service. */
export interface Schema {
  name: string;
  entities: Entity[];
  /** By their names, which end in the timestamp that orders them. */
  migrations: Record<string, string | Migration>;
}

interface Migration {
  /** One script for both databases, written with PostgreSQL's type names. */
  sql: string;
  /** What only PostgreSQL runs, afterwards. */
  postgresSql?: string;
}

class SnakeCaseColumns extends DefaultNamingStrategy {
  override columnName(property: string, given?: string): string {
    return given ?? property.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  }
}

export function schemaOptions({ name, entities, migrations }: Schema) {
  return {
    entities,
    migrations: Object.entries(migrations).map(([key, it]) =>
      migrationClass(key, typeof it === 'string' ? { sql: it } : it),
    ),
    migrationsTableName: `rowcall_${name}_migrations`,
    namingStrategy: new SnakeCaseColumns(),
  } satisfies Partial<DataSourceOptions>;
}

function migrationClass(name: string, { sql, postgresSql }: Migration) {
  return class implements MigrationInterface {
    readonly name = name;

    async up(runner: QueryRunner): Promise<void> {
      const isPostgres = runner.dataSource.options.type === 'postgres';
      const script = isPostgres ? sql : sql.replaceAll(' bytea', ' blob');
      for (const statement of script.split(';')) if (statement.trim()) await runner.query(statement);
      if (isPostgres && postgresSql) await runner.query(postgresSql);
    }

    down(): Promise<void> {
      return Promise.reject(new Error('Migrations only go forward. Restore a backup to go back.'));
    }
  };
}

/** The databases share no name for binary data. Tables come from migrations, so any type that TypeORM leaves alone will do. */
export const BINARY = 'text';

interface Codec<T> {
  encode(message: T): { finish(): Uint8Array };
  decode(bytes: Uint8Array): T;
}

/** A protobuf message in a binary column, where it stays readable as the contract grows. */
export function MessageColumn<T>(codec: Codec<T>): PropertyDecorator {
  return Column({
    type: BINARY,
    nullable: true,
    transformer: {
      to: (message: T | null | undefined) => message && Buffer.from(codec.encode(message).finish()),
      from: (bytes: Buffer | null) => bytes && codec.decode(bytes),
    },
  });
}

/** PostgreSQL refuses the NUL character. */
export function storableText(text: string): string {
  return text.replaceAll('\0', '\uFFFD');
}

/** Text from users or their services, which may hold any character. */
export function FreeTextColumn(): PropertyDecorator {
  return Column({
    type: String,
    transformer: { to: (text?: string) => text && storableText(text), from: (text: string) => text },
  });
}
