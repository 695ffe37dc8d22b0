import { messageOf, type Problem } from '../model/errors';
import { Emitter } from '../platform/emitter';

const RETRY_MS = 5_000;

/** The state files that cannot be read or written. Each is tried again until it can, so no warning outlasts its cause. */
export class FileProblems {
  readonly changed = new Emitter();
  /** A file works again. */
  readonly solved = new Emitter<string>();
  private readonly byFile = new Map<string, { problem: Problem; retry: NodeJS.Timeout }>();

  values(): Problem[] {
    return [...this.byFile.values()].map(({ problem }) => problem);
  }

  /** What `action` gives, or nothing if it fails. */
  attempt<Result>(file: string, action: () => Result): Result | undefined {
    const earlier = this.byFile.get(file);
    clearTimeout(earlier?.retry);
    let result: Result;
    try {
      result = action();
    } catch (error) {
      const retry = setTimeout(() => this.attempt(file, action), RETRY_MS).unref();
      this.byFile.set(file, { problem: { file, message: messageOf(error) }, retry });
      if (!earlier) this.changed.emit();
      return undefined;
    }
    if (this.byFile.delete(file)) {
      this.solved.emit(file);
      this.changed.emit();
    }
    return result;
  }

  close(): void {
    for (const { retry } of this.byFile.values()) clearTimeout(retry);
  }
}
