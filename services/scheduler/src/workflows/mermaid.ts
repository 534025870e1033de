import type { Step } from '#contracts/workflow';

/** Rows flow along solid arrows, and a dotted one is only order. */
export function mermaid(steps: Step[]): string {
  const id = (name: string): string => `n${steps.findIndex((step) => step.name === name)}`;
  const lines = steps.flatMap(({ name, from, after, trainer }) => [
    `${id(name)}[${label(name)}]`,
    ...from.map(({ step, route }) => `${id(step)} -->${route && `|${label(route)}|`} ${id(name)}`),
    ...after.map((step) => `${id(step)} -.-> ${id(name)}`),
    ...(trainer ? [`${id(trainer)} -.->|model| ${id(name)}`] : []),
  ]);
  return ['flowchart LR', ...lines.map((line) => `  ${line}`)].join('\n');
}

function label(text: string): string {
  return `"${text.replaceAll(/[^\p{L}\p{N} _./-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}
