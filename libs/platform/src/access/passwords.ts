import { hash, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';

const COST = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 << 20 };

export async function hashPassword(password: string, salt = randomBytes(16).toString('hex')): Promise<string> {
  if (password === '') return '';
  const key = await new Promise<Buffer>((resolve, reject) => {
    scrypt(password.normalize(), salt, 32, COST, (error, derived) => (error ? reject(error) : resolve(derived)));
  });
  return `scrypt:${salt}:${key.toString('hex')}`;
}

/** Takes as long for a user who does not exist as for one who does. */
export async function isPassword(password: string, stored: string | null): Promise<boolean> {
  const given = await hashPassword(password, stored?.split(':')[1]);
  return stored !== null && sameSecret(given, stored);
}

export function sameSecret(a: string, b: string): boolean {
  return timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));
}
