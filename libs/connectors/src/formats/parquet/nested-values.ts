import type { SchemaTree } from 'hyparquet';
import { cellJson, cellText, type Cell } from '#rows/cell';
import { annotationOf, type LeafReader } from './leaf-values';

type Group = Record<number, unknown>;
type Render = (value: unknown) => Cell;

/**
 * Turns a column's values into cells, and so its lists, maps and structs into JSON. A group arrives as an object keyed
 * by the places of its children, and a repeated field as an array.
 */
export function renderer(node: SchemaTree, leaves: Map<SchemaTree, LeafReader>): Render {
  const one = itemRenderer(node, leaves);
  return node.element.repetition_type === 'REPEATED'
    ? listOf(one)
    : (value) => (value === null || value === undefined ? null : one(value));
}

function itemRenderer(node: SchemaTree, leaves: Map<SchemaTree, LeafReader>): Render {
  const leaf = leaves.get(node);
  if (leaf) return (value) => leaf.cellOf(value as never);

  const [entry] = node.children as [SchemaTree];
  const annotation =
    node.children.length === 1 && entry.element.repetition_type === 'REPEATED' && annotationOf(node.element);
  const [first, second] = annotation ? entry.children.map((child) => renderer(child, leaves)) : [];
  if (annotation === 'LIST') {
    const list = listOf(wrapsElement(entry, node) ? (item) => first!((item as Group)[0]) : itemRenderer(entry, leaves));
    return (group) => list((group as Group)[0]);
  }
  if (first && (annotation === 'MAP' || annotation === 'MAP_KEY_VALUE')) {
    return (group) =>
      objectOf(((group as Group)[0] as Group[]).map((pair) => [cellText(first(pair[0])), second?.(pair[1])]));
  }
  const members = node.children.map((child) => [child.element.name, renderer(child, leaves)] as const);
  return (group) => objectOf(members.map(([name, render], i) => [name, render((group as Group)[i])]));
}

/** Older writers repeat the element itself. These are the format's rules for telling the two apart. */
function wrapsElement({ element, children }: SchemaTree, list: SchemaTree): boolean {
  if (children.length !== 1 || children[0]!.element.repetition_type === 'REPEATED') return false;
  return element.name !== 'array' && element.name !== `${list.element.name}_tuple`;
}

function listOf(render: Render): Render {
  return (items) => ({ json: `[${(items as unknown[]).map((item) => cellJson(render(item))).join(',')}]` });
}

function objectOf(members: [string, Cell][]): Cell {
  return { json: `{${members.map(([name, cell]) => `${JSON.stringify(name)}:${cellJson(cell)}`).join(',')}}` };
}
