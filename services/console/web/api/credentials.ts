const KEY = 'authorization';

/** Kept for this tab only. A cookie would also go to every other port of the host, and with other sites' requests. */
export const credentials = {
  get: (): string => sessionStorage.getItem(KEY) ?? '',

  /** Loads the page anew, so that nothing stays of what the last user saw or typed. */
  replace(authorization: string): void {
    sessionStorage.clear();
    sessionStorage.setItem(KEY, authorization);
    if (location.pathname === '/sign-in') location.replace('/');
    else location.reload();
  },
};

/** With no user, the secret is a token. */
export function authorizationFor(user: string, secret: string): string {
  if (!user) return `Bearer ${encodeURIComponent(secret.trim())}`;
  return `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${secret}`)))}`;
}
