interface Props {
  page: string;
  next: string;
  onPage: (token: string) => void;
}

export function Pager({ page, next, onPage }: Props) {
  if (!page && !next) return null;
  return (
    <footer className="pager">
      <button disabled={!page} onClick={() => onPage('')}>
        First page
      </button>
      <button disabled={!next} onClick={() => onPage(next)}>
        Next page
      </button>
    </footer>
  );
}
