patches:
- target: {labelSelector: "tier in (front, back),!absent,a!=b"}
  patch: {apiVersion: v1, kind: Any, metadata: {name: ignored, annotations: {by: selector}}}
- target: {name: "h.*", namespace: old}
  patch: {apiVersion: v1, kind: Any, metadata: {name: ignored, annotations: {by: pattern}}}
- target: {group: apps, version: v1}
  patch: {apiVersion: v1, kind: Any, metadata: {name: ignored, annotations: {by: group}}}
