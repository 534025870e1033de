import { useState } from 'react';

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState<string>();
  // Browsers have no clipboard on plain HTTP, except on loopback.
  if (!isSecureContext) return null;
  return (
    <button onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}>
      {copied === text ? 'Copied' : 'Copy'}
    </button>
  );
}
