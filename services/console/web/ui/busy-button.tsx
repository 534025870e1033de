import type { ComponentProps, MouseEvent } from 'react';

/**
 * While `busy` it ignores presses as a disabled button does, but it keeps the focus. The second half of a double click
 * is ignored too, since the first may be done by then.
 */
export function BusyButton({ busy = false, onClick, ...props }: ComponentProps<'button'> & { busy?: boolean }) {
  function press(event: MouseEvent<HTMLButtonElement>) {
    if (busy || event.detail > 1) event.preventDefault();
    else onClick?.(event);
  }
  return <button {...props} aria-disabled={busy || undefined} onClick={press} />;
}
