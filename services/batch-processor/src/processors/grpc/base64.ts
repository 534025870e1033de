/** In either alphabet, padded or not. Decoders skip what they do not know, so they cannot be asked. */
export function isBase64(text: string): boolean {
  const digits = text.replace(/={1,2}$/, '');
  return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1 && (digits === text || text.length % 4 === 0);
}
