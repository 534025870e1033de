import type { Command } from 'commander';
import { print, say } from './display/terminal';
import { wholeNumber } from './flags';

export interface PageFlags {
  limit: number;
  page?: string;
  json?: boolean;
}

export function paged(command: Command): Command {
  return command
    .option('--limit <n>', 'how many to list', wholeNumber(1, 1000), 20)
    .option('--page <token>', 'go on where an earlier listing ended');
}

/** The first line is the heading. */
export function printPage(lines: string[], what: string, { nextPageToken }: { nextPageToken: string }): void {
  if (lines.length === 1) return say(`There are no ${what}.`);
  print(...lines);
  if (nextPageToken) say(`For more, add --page ${nextPageToken}`);
}
