import type { ComponentProps } from 'react';
import { useCaller } from '../api/queries';
import { BusyButton } from './busy-button';

/** A button that changes something. The API would refuse a viewer, so this says so beforehand. */
export function OperatorButton(props: ComponentProps<typeof BusyButton>) {
  const allowed = useCaller().data?.role === 'OPERATOR';
  return <BusyButton {...props} {...(!allowed && { disabled: true, title: 'This needs an operator.' })} />;
}
