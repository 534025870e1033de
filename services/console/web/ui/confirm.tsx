import { useEffect, useRef, type ReactNode } from 'react';
import { useChange } from '../api/queries';
import { Problem } from './states';

interface Props {
  title: string;
  /** The words on the button. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  perform: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Says what will happen, and asks. If the change is refused, it stays open with the reason. */
export function Confirm({ title, action, danger, disabled, perform, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  const change = useChange(perform);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <Problem error={change.error} />
      <footer>
        <button onClick={close}>Back</button>
        <button
          className={danger ? 'danger' : 'primary'}
          disabled={disabled || change.isPending}
          onClick={() => change.mutate(undefined, { onSuccess: close })}
        >
          {action}
        </button>
      </footer>
    </dialog>
  );
}
