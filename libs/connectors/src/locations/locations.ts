import type { Location } from './core/location';
import { disk } from './disk/disk';

/** The first that owns a path has it. */
const LOCATIONS: Location[] = [disk];

export const locationOf = (path: string): Location => LOCATIONS.find((location) => location.owns(path))!;
export const statOf = (path: string) => locationOf(path).stat(path);
