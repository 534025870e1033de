#!/usr/bin/env node
// A server starts once, so it runs on the installed libraries, which its owner can audit and update.
if (process.argv[2] === 'serve') require('../../../dist/services/cli/src/main.js');
else require('../../../dist/services/cli/src/bundled.js').runBundled();
