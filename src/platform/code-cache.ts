import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { Script } from 'node:vm';
import { getOrCreate } from './memo';

const DIGEST_BYTES = 32;
/** By then a bundle has usually run, and so compiled, what its next start will need first. */
const WARM_MS = 2000;

/** Loads the bundles of one folder, and keeps V8's compiled code in another. Node can do so itself only from 22. */
export class CodeCache {
  private readonly loaded = new Map<string, unknown>();
  private readonly held = new Map<string, number>();
  private readonly unsaved = new Set<() => void>();

  constructor(
    private readonly distFolder: string,
    private readonly cacheFolder: string,
  ) {}

  /** Gives a bundle's exports. The bundles that it requires as `./name.js` come from here too. */
  require(name: string): unknown {
    return getOrCreate(this.loaded, basename(name, '.js'), () => this.run(basename(name, '.js')));
  }

  /** Opens bundles that may be required much later, when an update or removal has deleted their files. */
  hold(names: readonly string[]): void {
    for (const file of names.map((name) => join(this.distFolder, name))) this.held.set(file, openSync(file, 'r'));
  }

  /** Stores what has been compiled of the bundles that had no good cache. Only an early exit needs to call this. */
  save(): void {
    for (const write of this.unsaved) quietly(write);
    this.unsaved.clear();
  }

  private run(name: string): unknown {
    const file = join(this.distFolder, `${name}.js`);
    const nodeRequire = createRequire(file);
    const require = (id: string): unknown => (id.startsWith('./') ? this.require(id) : nodeRequire(id));
    const module = { exports: {} };
    // The function that `compile` wraps the source in.
    const body = this.compile(file, join(this.cacheFolder, `${name}.v8`)).runInThisContext() as (
      ...scope: unknown[]
    ) => void;
    body(module, module.exports, require, file, this.distFolder);
    return module.exports;
  }

  /** V8 checks neither the cache's bytes nor the source's, and crashes on wrong ones, so a digest of both comes first. */
  private compile(file: string, cacheFile: string): Script {
    const source = readFileSync(this.held.get(file) ?? file);
    const ofSource = createHash('sha256').update(source);
    const digestWith = (code: Buffer): Buffer => ofSource.copy().update(code).digest();

    const stored = quietly(() => readFileSync(cacheFile));
    const code = stored?.subarray(DIGEST_BYTES);
    const cachedData = code && stored?.subarray(0, DIGEST_BYTES).equals(digestWith(code)) ? code : undefined;
    const wrapped = `(function (module, exports, require, __filename, __dirname) {\n${source.toString()}\n})`;
    const script = new Script(wrapped, { filename: file, lineOffset: -1, cachedData });
    if (cachedData && !script.cachedDataRejected) return script;

    this.unsaved.add(() => {
      // Not recursive: a state folder that the user has deleted stays deleted.
      if (!existsSync(this.cacheFolder)) mkdirSync(this.cacheFolder, 0o700);
      const compiled = script.createCachedData();
      writeFileSync(cacheFile, Buffer.concat([digestWith(compiled), compiled]), { mode: 0o600 });
    });
    setTimeout(() => this.save(), WARM_MS).unref();
    return script;
  }
}

/** Without the cache a bundle only loads more slowly. */
function quietly<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
