apiVersion: v2
name: shop
description: An operator, with external-dns beside it.
version: 1.4.0
appVersion: v1.4.0
