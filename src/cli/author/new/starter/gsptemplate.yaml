# Who may use the template, and how a new version rolls out. A change here needs no new version.
# Which pods may connect to a Site: Owner, Project or Cluster.
reachableFrom: Owner
# namespaceSelector:
#   matchLabels: {tier: research}
# rollout: {strategy: OnRestart}
