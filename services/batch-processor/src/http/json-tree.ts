/** Nested JSON objects with leaves in place of values, to be written as text any number of times. */
export class JsonTree<Leaf> {
  /** Its keys are kept as JSON text, ready to be written. */
  private readonly members = new Map<string, JsonTree<Leaf> | Leaf>();

  /** False if the place is taken. */
  insert([step, ...rest]: readonly string[], leaf: Leaf): boolean {
    const key = JSON.stringify(step);
    const present = this.members.get(key);
    if (present) return rest.length > 0 && present instanceof JsonTree && present.insert(rest, leaf);
    const child = rest.length > 0 ? new JsonTree<Leaf>() : leaf;
    this.members.set(key, child);
    return child instanceof JsonTree ? child.insert(rest, leaf) : true;
  }

  /** A leaf whose text is undefined is left out, as is an object that is then empty. */
  write(textOf: (leaf: Leaf) => string | undefined): string | undefined {
    let members = '';
    for (const [key, node] of this.members) {
      const json = node instanceof JsonTree ? node.write(textOf) : textOf(node);
      if (json !== undefined) members += `${members && ','}${key}:${json}`;
    }
    return members ? `{${members}}` : undefined;
  }
}
