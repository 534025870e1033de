name: readings
input:
  types: { time: DATE_TIME, mm: REAL }
output:
  database: weather.db
  table: readings # created by the first load
  key: [logger, time]
triggers:
  - folder: { path: inbox, pattern: '*.csv', settle: 500ms }
