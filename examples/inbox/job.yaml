# Writes the new rows of each CSV file in inbox/ to done/, as JSON Lines.
name: readings
output:
  file: done/{fileNameWithoutExtension}-{runId}.jsonl
triggers:
  - folder: { path: inbox, pattern: '*.csv', settle: 500ms }
