import type { MetadataStorage } from 'class-transformer/types/MetadataStorage';
import { DefinitionError } from '../errors';
import { fileWithBundledCopy, isBundled } from './bundled-copy';
import type { Class } from './value-options';

// class-transformer has no public way to read its decorators, and each copy of it keeps its own.

const TABLES = ['Type', 'Transform', 'Expose', 'Exclude'] as const;

type Table<Entry> = Map<unknown, Map<string, Entry | Entry[]>>;

/** The entries of one kind that were declared on this very class. */
export function ownEntries<Entry>(storage: MetadataStorage, kind: (typeof TABLES)[number], owner: unknown): Entry[] {
  const table = (storage as unknown as Record<string, Table<Entry>>)[`_${kind.toLowerCase()}Metadatas`];
  return [...(table.get(owner)?.values() ?? [])].flat() as Entry[];
}

/** The properties of this very class that have any decorator of class-transformer. */
export function decoratedNames(storage: MetadataStorage, owner: unknown): string[] {
  const entries = TABLES.flatMap((kind) => ownEntries<{ propertyName?: string }>(storage, kind, owner));
  return entries.flatMap(({ propertyName }) => propertyName ?? []);
}

/** That of the CommonJS build, which NestJS's mapped types copy from. */
export function usualStorage(): MetadataStorage {
  return require('class-transformer/cjs/storage').defaultMetadataStorage;
}

/** The decorators of a class and its parents, whichever copy of class-transformer took them. */
export function decoratorsOf(type: Class): MetadataStorage {
  const storages = allStorages();
  if (storages.length === 1) return storages[0];
  const merged = new (storages[0].constructor as Class<MetadataStorage>)();
  for (let owner = type; owner?.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const storage of storages) {
      for (const kind of TABLES) {
        for (const entry of ownEntries<never>(storage, kind, owner)) merged[`add${kind}Metadata`](entry);
      }
    }
  }
  return merged;
}

let found: MetadataStorage[] | undefined;

/** Throws if the application's copy is out of reach. */
function allStorages(): MetadataStorage[] {
  if (found) return found;
  found = [...new Set([usualStorage(), ...(isBundled ? [storageOfBundle()] : installedStorages())])];
  // A module that is loaded later may bring another copy. Looking takes too long to do for every class.
  if (!isBundled) process.nextTick(() => (found = undefined));
  return found;
}

/** A linked package or a workspace may have an installation of its own. */
function installedStorages(): MetadataStorage[] {
  const files = Object.keys(require.cache).filter((file) => /class-transformer[\\/]cjs[\\/]storage\.js$/.test(file));
  return files.flatMap((file) => require.cache[file]?.exports.defaultMetadataStorage ?? []);
}

/** A bundler gives the application one of three builds. A decorated class shows which. */
function storageOfBundle(): MetadataStorage {
  class Probe {}
  require('class-transformer').Exclude()(Probe);
  const builds = [
    () => require('class-transformer/cjs/storage'),
    () => require('class-transformer/esm5/storage'),
    () => require('class-transformer/esm2015/storage'),
  ];
  for (const load of builds) {
    const storage: MetadataStorage = load().defaultMetadataStorage;
    if (storage.getStrategy(Probe) === 'excludeAll') return storage;
  }
  throw new DefinitionError([
    'toolwright is bundled and class-transformer is not, so @Exclude and @Transform would be ignored. ' +
      "Bundle both, or list both among the bundler's externals.",
  ]);
}

/** Says so if the application's class-transformer is one whose decorators cannot be read. */
export function bundlingMistake(): string | undefined {
  if (isBundled) allStorages();
  const file = fileWithBundledCopy();
  return (
    file &&
    `${file} has class-transformer bundled in and toolwright left out, so @Exclude and @Transform would be ignored. ` +
      "Bundle both, or list both among the bundler's externals (in Next.js, serverExternalPackages)."
  );
}
