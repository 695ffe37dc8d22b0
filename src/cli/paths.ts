import { resolve } from 'node:path';
import { expandTilde } from '../platform/folders';

export function absolutePath(path: string): string {
  return resolve(expandTilde(path));
}
