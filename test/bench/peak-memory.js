// Preloaded into a measured command: writes its peak resident memory in kilobytes, and its CPU time in seconds, to descriptor 3.
const { readFileSync, writeSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

function peak() {
  // On Linux, maxRSS starts at the size of the parent.
  if (process.platform === 'linux') return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
  return String(process.resourceUsage().maxRSS);
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

if (isMainThread) process.on('exit', () => writeSync(3, `${peak()} ${cpuSeconds()}`));
