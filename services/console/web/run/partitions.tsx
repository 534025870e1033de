import { useEffect, useRef, useState, type KeyboardEvent, type PointerEvent } from 'react';
import type { GetPartitionsResponse } from '#contracts/progress';
import { useRead } from '../api/queries';
import type { Run } from '../api/types';
import { Card } from '../ui/card';
import { count } from '../ui/format';
import { Empty, Loaded } from '../ui/states';
import { useCanvasBox } from '../ui/use-canvas-box';
import { following } from './facts';
import { gridFor, paint } from './partition-grid';

export function Partitions({ run }: { run: Run }) {
  const query = useRead('progress', 'getPartitions', { execution: run.execution }, following(run, 2000));
  return (
    <Card title="Partitions" note={query.data && summary(query.data)}>
      <Loaded query={query}>
        {(partitions) =>
          partitions.total.length > 0 ? <Bars partitions={partitions} /> : <Empty title="The input has no rows" />
        }
      </Loaded>
    </Card>
  );
}

function Bars({ partitions }: { partitions: GetPartitionsResponse }) {
  const { box, width, dark } = useCanvasBox();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [selected, setSelected] = useState<number>();
  const { length } = partitions.total;
  const grid = gridFor(length, width);
  useEffect(() => {
    if (width > 0) paint(canvas.current!, gridFor(length, width), partitions, selected);
  }, [partitions, length, selected, width, dark]);

  const select = (index: number) => setSelected(Math.max(0, Math.min(length - 1, index)));
  function point({ nativeEvent: { offsetX, offsetY } }: PointerEvent) {
    select(Math.floor(offsetY / grid.height) * grid.columns + Math.floor(offsetX / grid.width));
  }
  function walk(event: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -grid.columns, ArrowDown: grid.columns }[event.key];
    if (!step) return;
    event.preventDefault();
    select((selected ?? 0) + step);
  }
  return (
    <div className="body partitions" ref={box}>
      <canvas
        ref={canvas}
        tabIndex={0}
        role="img"
        aria-label="A bar for each partition. The arrow keys move between them."
        onPointerMove={point}
        onPointerLeave={() => setSelected(undefined)}
        onFocus={() => select(selected ?? 0)}
        onKeyDown={walk}
      />
      <p className="muted legend" aria-live="polite">
        {selected === undefined ? (
          <>
            <span className="good">Succeeded</span> <span className="bad">Rejected</span>{' '}
            <span className="busy">Running</span> <span>Remaining</span>
          </>
        ) : (
          describe(partitions, selected)
        )}
      </p>
    </div>
  );
}

function summary({ total, succeeded, rejected, active }: GetPartitionsResponse): string {
  const done = total.filter((rows, index) => succeeded[index]! + rejected[index]! === rows).length;
  const blemished = rejected.filter(Boolean).length;
  const parts = [
    `${count(done)} of ${count(total.length)} done`,
    active.length > 0 && `${active.length} running`,
    blemished > 0 && `${count(blemished)} with rejects`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function describe({ total, succeeded, rejected }: GetPartitionsResponse, index: number): string {
  const before = total.slice(0, index).reduce((sum, rows) => sum + rows, 0);
  const rows = `rows ${count(before + 1)} to ${count(before + total[index]!)}`;
  return `Partition ${count(index + 1)}, ${rows}: ${count(succeeded[index]!)} succeeded, ${count(rejected[index]!)} rejected`;
}
