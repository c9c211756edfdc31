# It serves a page, and holds nobody's work.
rollout: {restartOwnedSites: true}
