// Starts the batch-processor alone. It takes the flags of `rowcall serve`.
process.argv.splice(2, 0, 'serve', '--only', 'batch-processor');
require('../main');
