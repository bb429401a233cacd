patches:
- patch: {apiVersion: example.com/v1, kind: Widget, metadata: {name: app, namespace: old}, spec: {items: [{name: a, w: 2}], map: {b: 2}}}
