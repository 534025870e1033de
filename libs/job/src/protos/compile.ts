import { basename } from 'node:path';
import { InvalidError } from '#platform/errors';
import type { Reference } from './declarations';
import { findImport, type Guard } from './find-import';
import { link } from './link';
import { SourceFile } from './source-file';
import { isWellKnownImport } from './well-known';

/**
 * Compiles a .proto file and its imports to a serialized FileDescriptorSet. `google/protobuf/*` is built in, and an
 * import that serves only custom options, such as google/api/annotations.proto, may be absent.
 *
 * @param file An absolute path, as are the `importPaths`.
 * @param guard Sees every path before it is touched, and may throw.
 * @throws InvalidError that names the file and line.
 */
export function compileProto(file: string, importPaths: string[], guard: Guard = () => {}): Uint8Array {
  const files = loadWithImports(file, importPaths, guard);
  const { descriptorSet, unresolved, incomplete } = link(files.map(({ descriptor }) => descriptor));

  for (const source of files) {
    const unknownType = unresolved.find((reference) => reference.file === source.descriptor);
    checkComplete(source, unknownType);
  }
  if (incomplete.length > 0) {
    const names = incomplete.map(({ name }) => name).join(', ');
    throw new InvalidError(`${file}: there is an import cycle among ${names}.`);
  }
  return descriptorSet;
}

function loadWithImports(file: string, importPaths: string[], guard: Guard): SourceFile[] {
  const files = new Map<string, SourceFile>();

  function load(path: string, name: string, importers: SourceFile[]): void {
    if (files.has(path)) return;
    const source = new SourceFile(path, name);
    files.set(path, source);

    const chain = [...importers, source];
    for (const imported of source.imports.filter((candidate) => !isWellKnownImport(candidate))) {
      const found = findImport(imported, chain, importPaths, guard);
      if (found) load(found, imported, chain);
      else source.missingImports.push(imported);
    }
  }

  guard(file);
  load(file, basename(file), []);
  return [...files.values()];
}

function checkComplete(source: SourceFile, unknownType: Reference | undefined): void {
  const suspects = source.missingImports.filter((name) => !name.startsWith('google/api/'));
  // Everything resolves, so whatever is absent can only have defined options.
  if (!unknownType && (suspects.length === 0 || source.usesCustomOptions)) return;

  const missing = suspects[0] ?? source.missingImports[0];
  if (missing) {
    const consequence = unknownType ? `, and the type "${unknownType.name}" is unknown` : '';
    throw source.errorAt(
      missing,
      `cannot find the import "${missing}"${consequence}. Add the folder that holds it to grpc.importPaths.`,
    );
  }
  if (unknownType) throw source.errorAt(unknownType.name, `unknown type "${unknownType.name}". Is an import missing?`);
}
