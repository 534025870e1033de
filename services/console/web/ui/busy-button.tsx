import type { ComponentProps, MouseEvent } from 'react';

const BUSY = { 'aria-disabled': true, onClick: (event: MouseEvent) => event.preventDefault() };

/** While `busy` it ignores presses as a disabled button does, but it keeps the focus. */
export function BusyButton({ busy = false, ...props }: ComponentProps<'button'> & { busy?: boolean }) {
  return <button {...props} {...(busy && BUSY)} />;
}
