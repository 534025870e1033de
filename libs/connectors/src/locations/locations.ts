import type { Location } from './core/location';
import { disk } from './disk/disk';
import { s3 } from './s3/s3';

/** The first that owns a path has it. */
const LOCATIONS: Location[] = [s3, disk];

export const locationOf = (path: string): Location => LOCATIONS.find((location) => location.owns(path))!;
export const statOf = (path: string) => locationOf(path).stat(path);
