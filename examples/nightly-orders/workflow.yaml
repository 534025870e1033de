# Sets large orders aside for review, and sums the others by country.
name: nightly-orders
variables:
  Day: { type: DATE_TIME, value: '2026-01-31' }
nodes:
  - name: screen
    ports:
      Rules:
        variables:
          Limit: { type: INTEGER, value: '10000' } # larger orders are suspect
    job:
      input: { file: orders.csv }
      script: { file: screen.ts }
  - name: review
    from: [screen.suspect]
    job:
      output: { file: 'review-{Day:yyyyMMdd}.csv' }
  - name: reports
    from: [screen]
    package: reports/package.yaml
