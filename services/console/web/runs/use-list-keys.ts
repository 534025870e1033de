import { useEffect } from 'react';

/** `/` goes to the first filter, Enter leaves it, and `j` and `k` walk the rows. */
export function useListKeys(): void {
  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.key === 'Enter' && !event.isComposing && event.target instanceof HTMLInputElement) event.target.blur();
      if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).matches('input, select')) return;
      const links = [...document.querySelectorAll<HTMLElement>('.row-link')];
      const at = links.indexOf(document.activeElement as HTMLElement);
      const target = { '/': document.querySelector<HTMLElement>('search input'), j: links[at + 1], k: links[at - 1] }[
        event.key
      ];
      if (!target) return;
      event.preventDefault();
      target.focus();
    }
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, []);
}
