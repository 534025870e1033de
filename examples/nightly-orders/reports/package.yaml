# A shared package. Its node has no input, so it gets the rows of the node that names this file.
nodes:
  - name: totals
    job:
      script: { file: totals.ts }
      output: { file: totals.csv }
