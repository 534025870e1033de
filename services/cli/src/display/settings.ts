/** What a front end calls the settings that the services know by other names, such as job keys. */
export type SettingNames = Record<string, string>;

/** A message from the services, with each setting under the name that the reader can use. */
export function renameSettings(message: string, names: SettingNames): string {
  return Object.entries(names).reduce((text, [name, own]) => text.replaceAll(name, own), message);
}
