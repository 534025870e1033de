// Starts the scheduler alone. It takes the flags of `rowcall serve`.
process.argv.splice(2, 0, 'serve', '--only', 'scheduler');
require('../main');
