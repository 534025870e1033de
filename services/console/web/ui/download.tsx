import { useMutation } from '@tanstack/react-query';
import { useRef } from 'react';
import { checkDownload } from '../api/client';
import { credentials } from '../api/credentials';
import { BusyButton } from './busy-button';
import { Problem } from './states';

/** A form, so that the browser streams the file to disk whatever its size. A form cannot show a refusal, so we ask first. */
export function Download({ dataset, name }: { dataset: string; name: string }) {
  const nameField = useRef<HTMLInputElement>(null);
  const download = useMutation({
    async mutationFn(fileName: string) {
      await checkDownload(dataset, fileName);
      nameField.current!.value = fileName;
      nameField.current!.form!.submit();
    },
  });
  return (
    <form method="post" action="/download" className="buttons">
      <input type="hidden" name="authorization" value={credentials.get()} />
      <input type="hidden" name="dataset" value={dataset} />
      <input type="hidden" name="fileName" ref={nameField} />
      {['csv', 'xlsx', 'json', 'parquet'].map((ending) => (
        <BusyButton
          key={ending}
          type="button"
          aria-label={ending === 'csv' ? undefined : `Download ${ending}`}
          busy={download.isPending}
          onClick={() => download.mutate(`${name}.${ending}`)}
        >
          {ending === 'csv' ? 'Download CSV' : ending}
        </BusyButton>
      ))}
      <Problem error={download.error} />
    </form>
  );
}
