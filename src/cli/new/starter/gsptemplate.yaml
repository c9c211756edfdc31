# Who may use the template, and how a new version rolls out. A change here needs no new version.
# namespaceSelector:
#   matchLabels: {tier: research}
# rollout: {strategy: OnRestart}
