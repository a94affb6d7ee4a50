repo:
  namespace: navette
  api: v2.0
