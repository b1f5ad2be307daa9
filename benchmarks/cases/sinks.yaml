- {name: sink-file, sink: {type: file, path: '${TO}'}, destination: file}
- {name: sink-file-text, input: lines, sink: {type: file, path: '${TO}'}, destination: file}
- {name: sink-file-template, sink: {type: file, path: '${TO}/{{ service }}/{{ level }}.jsonl'}, destination: directory}
- {name: sink-console, sink: {type: console}, destination: file}
- {name: sink-archive, sink: {type: archive, url: '${TO}'}, destination: directory}

- {name: sink-http, sink: {type: http, url: '${TO}'}, destination: mock}
- {name: sink-http-zstd, sink: {type: http, url: '${TO}', compression: zstd}, destination: mock}
- name: sink-datadog_logs
  sink: &datadog {type: datadog_logs, endpoint: '${TO}', api_key: 0123456789abcdef0123456789abcdef}
  destination: mock
  scales: [fields]
  target: 2
# The default for a site. An endpoint, as the mock is, gets gzip.
- {name: sink-datadog_logs-zstd, sink: {<<: *datadog, compression: zstd}, destination: mock}
- {name: sink-elasticsearch, sink: {type: elasticsearch, url: '${TO}'}, destination: mock}
- {name: sink-splunk_hec, sink: {type: splunk_hec, url: '${TO}', auth: {token: not-a-secret}}, destination: mock}
- {name: sink-otlp, sink: {type: otlp, url: '${TO}'}, destination: mock, scales: [fields]}
- {name: sink-loki, sink: {type: loki, url: '${TO}', labels: {service: '{{ service }}', level: '{{ level }}'}}, destination: mock}
- name: sink-quasardb
  sink:
    type: quasardb
    url: ${TO}
    table: events
    timestamp_field: timestamp
    columns: {level: string, service: string, request_id: string, customer: string, message: string, duration_ms: double, http: string, client: string, items: string, history: string}
  destination: mock

- name: sink-datadog_metrics
  template: &gauge >-
    {"name":"latency","type":"gauge","value":{{.DurationMS}},"timestamp":{{.Second}},
    "tags":{"customer":"req_{{.Customer}}"{{range $i, $_ := .Items}},"tag_{{$i}}":"value-{{$i}}"{{end}}}}
  sink: {type: datadog_metrics, endpoint: '${TO}', api_key: 0123456789abcdef0123456789abcdef}
  destination: mock
  scales: [keys]
- name: sink-prometheus_remote_write
  template: *gauge
  sink: {type: prometheus_remote_write, url: '${TO}'}
  destination: mock
  scales: [keys]

- {name: sink-sql-sqlite, sink: &sql {type: sql, url: '${TO}', table: events, auto_create: true}, destination: sqlite, scales: [fields]}
- {name: sink-sql-postgresql, sink: *sql, destination: postgresql, target: 2}
- name: sink-sql-postgresql-upsert
  sink: {<<: *sql, mode: upsert, key: {fields: [request_id]}}
  destination: postgresql
