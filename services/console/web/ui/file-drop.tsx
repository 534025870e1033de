interface Props {
  label: string;
  /** Of the file that has been chosen. */
  name?: string;
  hint: string;
  onFile: (file: File) => void;
}

/** The input covers the label, so the browser itself takes a drop. */
export function FileDrop({ label, name, hint, onFile }: Props) {
  return (
    <label className={`drop ${name ? 'filled' : ''}`}>
      <input
        type="file"
        aria-label={label}
        title=""
        onChange={({ target }) => {
          if (target.files?.[0]) onFile(target.files[0]);
          // An input that still holds a file reports nothing when the same one is chosen again.
          target.value = '';
        }}
      />
      <b>{name ?? 'Drop a file here, or choose one'}</b>
      <span className="muted">{name ? 'Drop it again once it has changed, or drop another' : hint}</span>
    </label>
  );
}
