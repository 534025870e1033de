#!/usr/bin/env node
require('../../../dist/cli/src/launcher/main.js');
