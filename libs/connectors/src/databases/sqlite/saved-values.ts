// Any column can hold a value of any type, and text need not be valid UTF-8. So a saved value starts with a letter for
// its type, and has its bytes in hexadecimal.

/** The SQL for the text that an undo step keeps of a value. */
export function toSaved(value: string): string {
  return `CASE typeof(${value}) WHEN 'text' THEN 't' || hex(${value}) WHEN 'blob' THEN 'b' || hex(${value})
    WHEN 'integer' THEN 'i' || ${value} WHEN 'real' THEN 'r' || quote(${value}) END`;
}

/** The SQL for the value that such a text stands for. */
export function fromSaved(text: string): string {
  const rest = `substr(${text}, 2)`;
  return `CASE substr(${text}, 1, 1) WHEN 't' THEN CAST(unhex(${rest}) AS TEXT) WHEN 'b' THEN unhex(${rest})
    WHEN 'i' THEN CAST(${rest} AS INTEGER) WHEN 'r' THEN CAST(${rest} AS REAL) END`;
}
