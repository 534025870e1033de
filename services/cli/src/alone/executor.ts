// Starts the executor alone. It takes the flags of `rowcall serve`.
process.argv.splice(2, 0, 'serve', '--only', 'executor');
require('../main');
