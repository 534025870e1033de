import { FolderTrigger } from '#contracts/trigger';
import { hasSettled, Sightings, timingOf } from './sightings';

/** The first second at which a file, whose version at each second is given, is due by the default timing. */
function firstDue(versionAt, dealtWith) {
  const sightings = new Sightings();
  const timing = timingOf(FolderTrigger.create());
  const seconds = Array.from({ length: 100 }, (_, second) => second);
  return seconds.find((s) => hasSettled(sightings.note('a', versionAt(s), dealtWith, s * 1000), timing, s * 1000));
}

test('a file is due once it has been still for two seconds', () => {
  expect(firstDue((second) => `v${Math.min(second, 5)}`)).toBe(7);
});

test('a file that is never still is due after a minute', () => {
  expect(firstDue((second) => `v${second}`)).toBe(60);
});

test('a version that has been dealt with is never due', () => {
  expect(firstDue(() => 'v1', 'v1')).toBeUndefined();
});
