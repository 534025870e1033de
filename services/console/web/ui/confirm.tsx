import { useRef, type ReactNode } from 'react';
import { useChange } from '../api/queries';
import { BusyButton } from './busy-button';
import { Dialog } from './dialog';
import { Problem } from './states';

interface Props {
  title: string;
  /** The words on the button. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  perform: () => Promise<unknown>;
  /** Puts links into a refusal. */
  showRefusal?: (message: string) => ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** Says what will happen, and asks. If the change is refused, it stays open with the reason. */
export function Confirm({ title, action, danger, disabled, perform, showRefusal, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const change = useChange(perform);
  const button = (
    <BusyButton
      className={danger ? 'danger' : 'primary'}
      disabled={disabled}
      busy={change.isPending}
      onClick={() => change.mutate(undefined, { onSuccess: () => dialog.current?.close() })}
    >
      {action}
    </BusyButton>
  );
  return (
    <Dialog ref={dialog} title={title} buttons={button} onClose={onClose}>
      {children}
      <Problem error={change.error} show={showRefusal} />
    </Dialog>
  );
}
