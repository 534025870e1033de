import type { ComponentProps } from 'react';

interface Props extends ComponentProps<'input'> {
  label: string;
  onValue?: (value: string) => void;
}

export function Field({ label, onValue, className = '', ...input }: Props) {
  return (
    <label className={`field ${className}`}>
      <span>{label}</span>
      <input spellCheck={false} autoComplete="off" onChange={({ target }) => onValue?.(target.value)} {...input} />
    </label>
  );
}
