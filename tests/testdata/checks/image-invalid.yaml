apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
  - {name: a, image: "example.com/shop:1.5e+06"}  # error: image-invalid
  - {name: b, image: "example.com/Shop:v1"}  # error: image-invalid
  - {name: c, image: "example.com/shop:"}  # error: image-invalid
  - {name: d, image: "ko://example.com/shop/cmd"}  # warning: image-invalid
  - {name: e, image: SHOP_IMAGE}  # warning: image-invalid
  - {name: f, image: "example.com/shop:${TAG}"}
  - {name: g, image: "localhost:5000/shop"}
