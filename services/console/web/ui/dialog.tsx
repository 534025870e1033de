import { useEffect, useImperativeHandle, useRef, type ReactNode, type Ref } from 'react';

interface Props {
  ref?: Ref<HTMLDialogElement>;
  title: string;
  /** They follow the one that goes back. */
  buttons: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

export function Dialog({ ref, title, buttons, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useImperativeHandle(ref, () => dialog.current!);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <footer>
        <button onClick={() => dialog.current?.close()}>Back</button>
        {buttons}
      </footer>
    </dialog>
  );
}
