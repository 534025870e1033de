#!/usr/bin/env node
require('../../../dist/services/cli/src/launcher/main.js');
