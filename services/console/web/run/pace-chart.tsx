import { useEffect, useRef } from 'react';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { Run } from '../api/types';
import { Card } from '../ui/card';
import { duration, rough } from '../ui/format';
import { Empty, Loaded } from '../ui/states';
import { themeColor, useCanvasBox } from '../ui/use-canvas-box';
import { hasEnded } from './facts';
import { pointsOf, useTimeline, type Point } from './pace';

export function PaceChart({ run }: { run: Run }) {
  const query = useTimeline(run);
  const nothing = <Empty title={hasEnded(run) ? 'Too short to chart' : 'Waiting for results'} />;
  return (
    <Card title="Rate and latency" note={run.tries > 1 && 'of the latest try'}>
      <Loaded query={query}>
        {({ timeline }) => {
          const points = pointsOf(run, timeline);
          return points.length > 1 ? <Chart points={points} /> : nothing;
        }}
      </Loaded>
    </Card>
  );
}

function Chart({ points }: { points: Point[] }) {
  const { box, width, dark } = useCanvasBox();
  const plot = useRef<uPlot>(null);
  useEffect(() => {
    const made = (plot.current = new uPlot(options(width), [[], [], [], []], box.current!));
    return () => made.destroy();
  }, [box, width, dark]);
  useEffect(() => {
    const column = <Key extends keyof Point>(key: Key) => points.map((point) => point[key]);
    plot.current!.setData([column('at'), column('rowsPerSecond'), column('latency'), column('slowest')]);
  });
  return <div className="body chart" ref={box} />;
}

function options(width: number): uPlot.Options {
  const [rate, latency, muted, line] = ['busy', 'latency', 'muted', 'line'].map(themeColor);
  const axis = (format: (value: number) => string, more: uPlot.Axis): uPlot.Axis => ({
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    stroke: muted,
    ticks: { show: false },
    grid: { show: false },
    values: (_, ticks) => ticks.map((tick) => (tick === 0 ? '0' : format(tick))),
    ...more,
  });
  const series = (label: string, format: (value: number) => string, more: uPlot.Series): uPlot.Series => ({
    label,
    width: 1.5,
    points: { show: false },
    // Away from the pointer, the legend shows the latest step.
    value(plot, value: number | null, index, hovered) {
      const shown = hovered === null ? plot.data[index]?.at(-1) : value;
      return typeof shown === 'number' ? format(shown) : '–';
    },
    ...more,
  });
  const fromZero: uPlot.Scale = { range: (_, __, max) => [0, (max || 1) * 1.15] };
  const seconds = (value: number): string => duration(value * 1000);
  return {
    width,
    height: 172,
    padding: [6, 0, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false }, y: fromZero, ms: fromZero },
    axes: [
      axis(seconds, {
        size: 24,
        space: 80,
        incrs: [0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 900, 3600, 21_600, 86_400, 604_800],
      }),
      axis(rough, { stroke: rate, size: 56, grid: { stroke: line, width: 1 } }),
      axis(duration, { stroke: latency, size: 56, side: 1, scale: 'ms' }),
    ],
    series: [
      series('At', seconds, {}),
      series('Rows/s', rough, { stroke: rate, fill: `${rate}18` }),
      series('Mean call', duration, { stroke: latency, scale: 'ms' }),
      series('Slowest', duration, { stroke: latency, scale: 'ms', dash: [3, 3], width: 1, show: false }),
    ],
  };
}
