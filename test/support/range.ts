/** The numbers from `first` to `last`, both included. */
export function range(first, last) {
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}
