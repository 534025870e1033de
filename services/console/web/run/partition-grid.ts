import type { GetPartitionsResponse } from '#contracts/progress';
import { themeColor } from '../ui/use-canvas-box';

const HEIGHT = 170;

export interface Grid {
  columns: number;
  /** Of one cell, with its gap. */
  width: number;
  height: number;
  gap: number;
}

/** A few partitions get long bars. The more there are, the closer each comes to a small square. */
export function gridFor(count: number, width: number): Grid {
  if (count > 600) {
    // The card grows before a square gets too small to point at.
    const side = Math.max(count > 20_000 ? 2 : 4, Math.floor(Math.sqrt((width * HEIGHT) / count)));
    return { columns: Math.floor(width / side), width: side, height: side, gap: side > 2 ? 1 : 0 };
  }
  const aspect = count > 64 ? 3 : 8;
  const height = Math.min(28, Math.floor(Math.sqrt((width * HEIGHT) / count / aspect)));
  const columns = Math.ceil(count / Math.floor(HEIGHT / height));
  return { columns, width: Math.floor(width / columns), height, gap: height > 12 ? 4 : 2 };
}

export function paint(
  canvas: HTMLCanvasElement,
  grid: Grid,
  partitions: GetPartitionsResponse,
  selected?: number,
): void {
  const { total, succeeded, rejected, active } = partitions;
  const size = { width: grid.columns * grid.width, height: Math.ceil(total.length / grid.columns) * grid.height };
  canvas.width = size.width * devicePixelRatio;
  canvas.height = size.height * devicePixelRatio;
  canvas.style.width = `${size.width}px`;
  const context = canvas.getContext('2d')!;
  context.scale(devicePixelRatio, devicePixelRatio);

  const [track, good, bad, busy, busyTrack, ink] = ['track', 'good-fill', 'bad', 'busy', 'busy-track', 'text'].map(
    themeColor,
  );
  const [width, height] = [grid.width - grid.gap, grid.height - grid.gap];
  const working = new Set(active);
  total.forEach((rows, index) => {
    const [x, y] = [(index % grid.columns) * grid.width, Math.floor(index / grid.columns) * grid.height];
    const fill = (color: string | undefined, from: number, length: number): void => {
      context.fillStyle = color!;
      context.fillRect(x + from, y, length, height);
    };
    // One reject in a million rows must still show.
    const red = rejected[index] ? Math.min(width, Math.max(4, (rejected[index] / rows) * width)) : 0;
    const green = Math.min(width - red, (succeeded[index]! / rows) * width);
    fill(working.has(index) ? busyTrack : track, 0, width);
    fill(working.has(index) ? busy : good, 0, green);
    fill(bad, green, red);
    if (index !== selected) return;
    context.strokeStyle = ink!;
    context.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
  });
}
