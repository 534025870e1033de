// What the tests have for a throwaway PostgreSQL and a free port, which is written in TypeScript.
const { transformFileSync } = require('@swc/core');

require.extensions['.ts'] = (module, file) => {
  const { code } = transformFileSync(file, { module: { type: 'commonjs' }, jsc: { target: 'es2022' } });
  module._compile(code, file);
};

module.exports = { ...require('../support/postgres.ts'), ...require('../support/ports.ts') };
