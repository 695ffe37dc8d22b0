import { readFileSync } from 'node:fs';

// Spares every start some work and memory. None of it changes what the code does.

/** `{ z }` is an object that holds all of zod, fifty languages included. From `* as z` esbuild takes what is used. */
export const shakenZod = {
  name: 'shaken-zod',
  setup: (build) =>
    build.onLoad({ filter: /\.tsx?$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace("import { z } from 'zod';", "import * as z from 'zod';"),
      loader: 'default',
    })),
};

/** Large libraries that load on first use, by the name of their own bundle. Inside another they would slow its start. */
export const LIBRARIES_APART = {
  'mcp-client': '@modelcontextprotocol/client',
  ajv: '@modelcontextprotocol/server/validators/ajv',
  undici: 'undici',
};

export const librariesApart = {
  name: 'libraries-apart',
  setup(build) {
    for (const [bundle, library] of Object.entries(LIBRARIES_APART)) {
      build.onResolve({ filter: new RegExp(`^${library}$`) }, ({ kind }) =>
        kind === 'entry-point' ? undefined : { path: `./${bundle}.js`, external: true },
      );
    }
  },
};

const LAZY_VALIDATOR = `class AjvJsonSchemaValidator {
  getValidator(schema) {
    this.validator ??= new (require('@modelcontextprotocol/server/validators/ajv').AjvJsonSchemaValidator)();
    return this.validator.getValidator(schema);
  }
}`;

/** The SDK's client and server each load a copy of Ajv at once. A relay seldom validates: one, on first use, does. */
export const lazyAjv = {
  name: 'lazy-ajv',
  setup: (build) =>
    build.onLoad({ filter: /@modelcontextprotocol[\\/](client|server)[\\/]dist[\\/]shimsNode\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/^import .* as AjvJsonSchemaValidator .*$/m, LAZY_VALIDATOR),
    })),
};

/** esbuild escapes all but regular expressions. One wide character makes V8 hold a whole file at two bytes each. */
export function toAscii(code) {
  return code.replaceAll(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
