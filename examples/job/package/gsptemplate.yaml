# A Site with no owner is closed too. Sites that use it, and the portal, still reach it.
reachableFrom: Owner
