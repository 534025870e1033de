/** `Array.map` for a stream. Each item is converted only when it is asked for. */
export async function* mapEach<From, To>(items: AsyncIterable<From> | From[], convert: (item: From) => To) {
  for await (const item of items) yield convert(item);
}
