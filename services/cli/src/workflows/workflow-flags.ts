import { InvalidArgumentError, type Command } from 'commander';

export interface WorkflowFlags {
  node?: string;
  teach?: boolean;
  deactivate?: boolean;
  save?: boolean;
  var?: Record<string, string>;
}

export function addWorkflowFlags(command: Command): Command {
  return command
    .optionsGroup('A workflow:')
    .option('--node <name>', 'only this node, and those whose rows it needs; --var Port.Var then sets its variables')
    .option('--teach', 'Training mode');
}

export function trueOrFalse(text: string): boolean {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  throw new InvalidArgumentError('Give true or false. With no value, the flag goes after the file.');
}
