/**
 * A keychain call can block its thread for good, on a prompt that nobody sees or a stuck daemon, and a blocked thread
 * cannot be ended. So each call is made by a process of its own, which ends when its input closes.
 * Left to itself on Linux, the library falls back to the kernel's keyring, which forgets everything at reboot.
 */
const KEYCHAIN_CALL = `
  process.stdin.on('end', () => process.kill(process.pid, 'SIGKILL')).once('data', async (request) => {
    try {
      const { library, account, password } = JSON.parse(request);
      const entry = new (require(library).AsyncEntry)('Patchbay', account, { linux: { store: 'secret-service' } });
      if (password) await entry.setPassword(password);
      process.stdout.write((await entry.getPassword()) ?? '', () => process.exit(0));
    } catch (error) {
      process.stderr.write(String(error.message), () => process.exit(1));
    }
  });`;

export interface KeychainRequest {
  account: string;
  /** Stored before the entry is read back. */
  password?: string;
  variables: NodeJS.ProcessEnv;
  timeoutMs: number;
}

/** The password that the OS keychain holds for an account, or '' if it has none. */
export async function askKeychain({ account, password, variables, timeoutMs }: KeychainRequest): Promise<string> {
  const library = libraryPath();
  const { execFile } = await import('node:child_process');
  return new Promise((resolve, reject) => {
    const child = execFile(
      process.execPath,
      ['-e', KEYCHAIN_CALL],
      {
        env: { ...variables, NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' },
        timeout: timeoutMs,
        killSignal: 'SIGKILL',
        windowsHide: true,
      },
      (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        reject(new Error(error.killed ? 'it did not answer' : stderr.trim().split('\n')[0] || 'the request failed'));
      },
    );
    // A process that failed to start is reported through the callback.
    child.stdin?.on('error', () => {}).write(JSON.stringify({ library, account, password }));
  });
}

/** Some AI tools start the bridge with almost no variables, which hides the session bus from a hub that it starts. */
export function withSessionBus(
  variables: NodeJS.ProcessEnv,
  platform: NodeJS.Platform = process.platform,
  uid: number | undefined = process.getuid?.(),
): NodeJS.ProcessEnv {
  return platform === 'linux' ? { XDG_RUNTIME_DIR: `/run/user/${uid}`, ...variables } : variables;
}

function libraryPath(): string {
  try {
    return require.resolve('@napi-rs/keyring');
  } catch {
    throw new Error('this installation lacks the optional @napi-rs/keyring package');
  }
}
