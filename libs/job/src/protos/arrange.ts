import { create } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, type FileDescriptorProto } from '@bufbuild/protobuf/wkt';
import type { Declaration } from './declarations';

/** For each declaration, those whose types it uses. `undefined` stands for a type that nothing defines. */
export type Needs = Map<Declaration, (Declaration | undefined)[]>;

/**
 * Puts declarations into files that each follow the files they need.
 *
 * A file stays whole where it can. Node servers merge each package into one file, so two packages that use each
 * other's types arrive as an import cycle, which is undone by splitting a file into parts.
 */
export function arrange(needs: Needs): { placed: FileDescriptorProto[]; leftOut: Declaration[] } {
  const placed = new Map<string, FileDescriptorProto>();
  const homes = new Map<Declaration | undefined, string>();
  const waiting = new Map<FileDescriptorProto, Declaration[]>();
  for (const declaration of needs.keys()) {
    if (!waiting.get(declaration.file)?.push(declaration)) waiting.set(declaration.file, [declaration]);
  }

  /** The largest part of a group that needs only itself and what has been placed. */
  function readyPart(group: Declaration[]): Declaration[] {
    const members = new Set<Declaration | undefined>(group);
    const ready = group.filter((member) => needs.get(member)?.every((need) => homes.has(need) || members.has(need)));
    return ready.length === group.length ? ready : readyPart(ready);
  }

  function place(source: FileDescriptorProto, part: Declaration[]): void {
    let name = source.name;
    for (let copy = 2; placed.has(name); copy++) name = source.name.replace(/(\.proto)?$/, `.${copy}.proto`);
    const imports = part.flatMap((member) => needs.get(member)).flatMap((need) => homes.get(need) ?? []);
    placed.set(name, fileOf(source, name, [...new Set(imports)], part));
    for (const member of part) homes.set(member, name);

    const rest = waiting.get(source)?.filter((member) => !homes.has(member));
    if (rest?.length) waiting.set(source, rest);
    else waiting.delete(source);
  }

  for (;;) {
    const offers = [...waiting].map(([file, group]) => ({ file, group, part: readyPart(group) }));
    const whole = offers.filter(({ group, part }) => part.length === group.length);
    const next = whole.length > 0 ? whole : offers.filter(({ part }) => part.length > 0);
    if (next.length === 0) return { placed: [...placed.values()], leftOut: [...waiting.values()].flat() };
    for (const { file, part } of next) place(file, part);
  }
}

function fileOf(
  source: FileDescriptorProto,
  name: string,
  imports: string[],
  part: Declaration[],
): FileDescriptorProto {
  const protos = new Set(part.map(({ proto }) => proto));
  return create(FileDescriptorProtoSchema, {
    name,
    dependency: imports,
    package: source.package,
    syntax: source.syntax,
    edition: source.edition || undefined,
    options: source.options,
    enumType: source.enumType.filter((proto) => protos.has(proto)),
    messageType: source.messageType.filter((proto) => protos.has(proto)),
    extension: source.extension.filter((proto) => protos.has(proto)),
    service: source.service.filter((proto) => protos.has(proto)),
  });
}
