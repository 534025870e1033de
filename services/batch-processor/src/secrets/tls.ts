import { createSecureContext, type SecureContext } from 'node:tls';
import type { Tls } from '#contracts/job';
import { InvalidError, messageOf } from '#platform/errors';
import { readSecret } from '#job/secrets/secrets';

export type Pems = Record<keyof Tls, string | undefined>;

/** Reads a job's TLS settings, whose values are PEM text or `{secret:NAME}`. `where` is their job key. */
export function readPems(tls: Tls, where: string): Pems {
  if (Boolean(tls.cert) !== Boolean(tls.key)) {
    throw new InvalidError(`${where} needs both cert and key for mutual TLS, or neither.`);
  }
  return {
    ca: pemOf(tls.ca, `${where}.ca`),
    cert: pemOf(tls.cert, `${where}.cert`),
    key: pemOf(tls.key, `${where}.key`),
  };
}

export function secureContextFor(tls: Tls, where: string, pems = readPems(tls, where)): SecureContext {
  try {
    return createSecureContext(pems);
  } catch (error) {
    throw new InvalidError(`${where} cannot be used: ${messageOf(error)}`, { cause: error });
  }
}

function pemOf(setting: string, where: string): string | undefined {
  if (!setting) return undefined;
  const secret = /^\{secret:(.*)\}$/.exec(setting.trim())?.[1];
  const pem = secret === undefined ? setting : readSecret(secret);
  // Node takes any text as a list of roots, and would then trust nobody without saying why.
  if (!pem.includes('-----BEGIN ')) throw new InvalidError(`${where} is not in PEM format.`);
  return pem;
}
