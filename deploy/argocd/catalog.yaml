# A repository that `gsp new --catalog` has made a chart of: packages/ and manifests/.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gsp-catalog
  namespace: argocd
  annotations:
    # Without this, server-side apply leaves Argo CD blind to a parameter that was removed.
    argocd.argoproj.io/compare-options: ServerSideDiff=true
spec:
  project: default
  source:
    repoURL: https://git.example.com/catalog.git
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # A large package does not fit the annotation that client-side apply keeps.
    syncOptions: [ServerSideApply=true]
    # The operator's Application may not have brought the kinds yet.
    retry:
      limit: 10
      backoff: {duration: 5s, factor: 2, maxDuration: 1m}
