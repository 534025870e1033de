import { isOutage } from './client';

const KEY = 'unanswered request';

interface Unanswered {
  intention: string;
  requestId: string;
}

function unansweredFor(intention: unknown): Unanswered | undefined {
  const kept: Unanswered | null = JSON.parse(sessionStorage.getItem(KEY) ?? 'null');
  return kept?.intention === JSON.stringify(intention) ? kept : undefined;
}

/** Whether this is what the tab last asked for, and no answer came. */
export function isUnanswered(intention: unknown): boolean {
  return unansweredFor(intention) !== undefined;
}

/**
 * Sends a request under an id. Until the server has answered, the same intention gets the same id, also after a reload,
 * so that the server carries it out only once.
 */
export async function once<T>(intention: unknown, send: (requestId: string) => Promise<T>): Promise<T> {
  const requestId = unansweredFor(intention)?.requestId ?? crypto.getRandomValues(new BigUint64Array(2)).join('-');
  sessionStorage.setItem(KEY, JSON.stringify({ intention: JSON.stringify(intention), requestId }));
  try {
    const answer = await send(requestId);
    sessionStorage.removeItem(KEY);
    return answer;
  } catch (error) {
    if (!isOutage(error)) sessionStorage.removeItem(KEY);
    throw error;
  }
}
