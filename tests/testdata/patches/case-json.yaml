patches:
- target: {kind: Deployment}
  patch:
  - {op: test, path: /metadata/name, value: app}
  - {op: add, path: /spec/template/spec/containers/0/args/-, value: last}
  - {op: add, path: /spec/template/spec/containers/0/args/0, value: first}
  - {op: add, path: /metadata/labels/example.com~1key, value: x}
  - {op: replace, path: /spec/replicas, value: 3}
  - {op: copy, from: /spec/template/spec/containers/1/env, path: /spec/template/spec/containers/0/env}
  - {op: remove, path: /spec/template/spec/containers/1/env/0}
  - {op: move, from: /metadata/labels/a, path: /metadata/labels/moved}
  - {op: add, path: /metadata/annotations/first, value: x}
  - {op: remove, path: /spec/template/spec/containers/0/ports/-1}
  - {op: add, path: /spec/template/spec/containers/0/args/-1, value: negative}
