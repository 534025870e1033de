/** What a spreadsheet saves a sheet as. One that has a decimal comma does not separate with commas. */
export type Saving = 'workbook' | 'commas' | 'semicolons' | 'tabs';
