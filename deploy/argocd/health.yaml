# A patch for the ConfigMap argocd-cm. Without it Argo CD calls every Site Healthy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.gsp.io_Site: &conditions |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, verdict in ipairs({{"Stalled", "Degraded"}, {"Ready", "Healthy"}, {"Reconciling", "Progressing"}}) do
        for _, condition in ipairs(status.conditions or {}) do
          if condition.type == verdict[1] and condition.status == "True" then
            return {status = verdict[2], message = condition.reason .. ": " .. condition.message}
          end
        end
      end
    end
    return {status = "Progressing", message = "waiting for the operator"}
  resource.customizations.health.gsp.io_GspKind: *conditions
  resource.customizations.health.gsp.io_GspPolicy: *conditions
  resource.customizations.health.gsp.io_GspPool: *conditions
  resource.customizations.health.gsp.io_GspProject: *conditions
  resource.customizations.health.gsp.io_GspReservation: *conditions
  resource.customizations.health.gsp.io_GspMembership: *conditions
  resource.customizations.health.gsp.io_GspTemplate: |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      local accepted = "Healthy"
      if status.rollout ~= nil then
        accepted = status.rollout.reason == "Progressing" and "Progressing" or "Degraded"
      end
      for _, verdict in ipairs({{"Stalled", "Degraded"}, {"Ready", accepted}, {"Reconciling", "Progressing"}}) do
        for _, condition in ipairs(status.conditions or {}) do
          if condition.type == verdict[1] and condition.status == "True" then
            return {status = verdict[2], message = condition.reason .. ": " .. condition.message}
          end
        end
      end
    end
    return {status = "Progressing", message = "waiting for the operator"}
