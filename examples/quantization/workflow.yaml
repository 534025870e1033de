# rowcall run workflow.yaml learns four bins that hold about as many readings each, and sorts the readings into them.
name: quantization
variables:
  bins: { type: INTEGER, value: '4' }
nodes:
  - name: read
    job:
      input: { file: readings.csv, types: { celsius: REAL } }
      script: { file: plausible.ts }
  - name: quantize
    from: [read]
    activation: { retrain: ALWAYS } # by default, only in Training mode
    job:
      script: { file: quantize.ts }
      output: { file: binned.csv }
