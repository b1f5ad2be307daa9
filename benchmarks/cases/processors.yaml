- name: insert_field-to-file
  processors: [{type: insert_field, static: {environment: production}}]
  sink: {type: file, path: '${TO}'}
  destination: file
  scales: [fields]
  target: 1.5

- name: filter-compare
  processors: [{type: filter, condition: 'http.status >= 500 || level == "error"'}]
  expect: {lines_with: ['"status":503', '"level":"error"']}
- name: filter-matches
  processors: [{type: filter, condition: 'message matches "(?i)timeout|refused|unreachable"'}]
  expect: {lines_with: [timeout, refused, unreachable]}
  target: 4
- name: filter-matches-lines
  input: lines
  processors: [{type: filter, condition: 'message matches "(?i)exception|deleted|shutdown"'}]
  expect: {lines_with: [exception, deleted, shutdown]}
- name: route
  processors:
    - type: route
      mode: first
      routes: {problems: 'level in ["warn", "error"]', slow: duration_ms > 1500, parcels: 'lower(message) contains "parcel"'}
  outputs: [problems, slow, parcels, unmatched]

- {name: redact, processors: [{type: redact}], scales: [fields], target: 4}
- {name: redact-lines, input: lines, processors: [{type: redact}]}
- {name: redact-hash, processors: [{type: redact, mode: hash, key: not-a-secret-0123456789}]}

- name: transform-replace_regex
  processors: [{type: transform, set: {message: 'replace_regex(message, `\d+`, "N")'}}]
  target: 2
- name: transform-fields
  processors: [{type: transform, rename: {service: app}, remove: [client.agent], cast: {http.status: string}, set: {slow: duration_ms > 1000}}]
  scales: [fields]
- {name: transform-flatten, processors: [{type: transform, flatten: {}}], scales: [fields]}
- name: transform-loop
  processors: [{type: transform, set: {units: 'sum(items, .quantity)', skus: 'join(map(items, lower(.sku)), ",")'}}]
- {name: split, processors: [{type: split, field: items}], expect: {each: '"sku"'}}
- name: enrich
  processors: [{type: enrich, file: '${TABLE}', match: {customer: customer}, on_miss: fail}]
  scales: [keys]
- name: enrich-cidr
  processors: [{type: enrich, file: '${TABLE}', match_cidr: {network: client.ip}, on_miss: fail}]
  scales: [keys]

- {name: dedupe, processors: [{type: dedupe}], scales: [fields], target: 2}
- {name: dedupe-fields, processors: [{type: dedupe, fields: [customer]}], expect: {fewer: true}, scales: [keys]}
- {name: sample, processors: [{type: sample, rate: 10, group_by: [customer]}], expect: {fewer: true}, scales: [keys]}
- name: throttle
  processors: [{type: throttle, max_events: 20, key: [customer]}]
  outputs: ['', overflow]
  scales: [keys]
- name: reduce
  processors: [{type: reduce, group_by: [customer], merge: {duration_ms: sum, message: array}}]
  sink: {type: file, path: '${TO}'}
  destination: file
  expect: {sum: merged_count}
  scales: [keys]
- name: reduce-sessions
  processors: [{type: reduce, expire_after: 30s, group_by: [customer], merge: {duration_ms: sum, message: array}}]
  sink: {type: file, path: '${TO}'}
  destination: file
  expect: {sum: merged_count}
  scales: [keys]
- &summarize
  name: summarize
  processors: [{type: summarize}]
  outputs: ['', summaries]
  sink: {type: file, path: '${TO}'}
  destination: file
  expect: {sum: pattern_count}
- {<<: *summarize, name: summarize-lines, input: lines}
- <<: *summarize
  name: summarize-patterns
  processors: [{type: summarize, patterns: {stock: 'reserved stock for order <#> <...>', session: 'session <#> was renewed <...>'}}]
- name: multiline
  template: |
    {"host":"{{.Customer}}","message":"[{{.Timestamp}}] {{.RequestID}} failed"}
    {"host":"{{.Customer}}","message":{{printf "  at %s" .Message | printf "%q"}}}
  processors: [{type: multiline, start: '^\[', timeout: 1m}]
  expect: {each: req_}
  scales: [keys]

- name: event_to_metric
  processors: [&count {type: event_to_metric, metrics: [{name: requests, tags: {customer: '{{ customer }}'}}]}]
- name: aggregate
  processors: [*count, {type: aggregate}]
  sink: {type: file, path: '${TO}'}
  destination: file
  expect: {sum: value}
  scales: [keys]
- name: aggregate-distribution
  processors:
    - {type: event_to_metric, metrics: [{name: latency, type: distribution, value: duration_ms, tags: {service: '{{ service }}'}}]}
    - {type: aggregate}
  expect: {fewer: true}
- {name: limit_cardinality, processors: [*count, {type: limit_cardinality}], scales: [keys]}

- name: nodes-in-a-row
  processors: [{type: transform, set: {slow: duration_ms > 1000}}]
  repeat: 4
  scales: [nodes]
- name: nodes-side-by-side
  processors: [{type: filter, condition: 'level != "fatal"'}]
  branches: 4
  scales: [nodes]
