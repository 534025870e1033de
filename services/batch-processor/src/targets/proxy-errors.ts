const RESET_AFTER_SENDING =
  /^upstream connect error.*reset reason: (connection termination|remote reset|protocol error)/s;

/**
 * Envoy, and so most service meshes, answers 503 or UNAVAILABLE also when the service broke off after it had got the
 * request. Only these words tell that from a service that could not be reached.
 */
export function lostBehindProxy(message: string): boolean {
  return RESET_AFTER_SENDING.test(message);
}
