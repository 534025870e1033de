import type { ComponentProps } from 'react';
import { useCaller } from '../api/queries';

/** A button that changes something. The API would refuse a viewer, so this says so beforehand. */
export function OperatorButton(props: ComponentProps<'button'>) {
  const allowed = useCaller().data?.role === 'OPERATOR';
  return <button {...props} {...(!allowed && { disabled: true, title: 'This needs an operator.' })} />;
}
