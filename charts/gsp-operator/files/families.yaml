# What rbac.families grants. `makes` lists the kinds that templates may make. `follows` lists those between them and their
# pods: the operator watches them, and deletes one that outlives work which has ended.
cert-manager:
  makes: {cert-manager.io: [certificates]}
cloudnative-pg:
  makes: {postgresql.cnpg.io: [clusters]}
gateway:
  makes: {gateway.networking.k8s.io: [httproutes]}
jobset:
  makes: {jobset.x-k8s.io: [jobsets]}
keda:
  makes: {keda.sh: [scaledobjects]}
kserve:
  makes: {serving.kserve.io: [inferenceservices]}
  follows: {serving.knative.dev: [configurations, revisions, services]}
kubeflow:
  makes: {kubeflow.org: [mpijobs, notebooks, pytorchjobs, tfjobs], trainer.kubeflow.org: [trainjobs]}
  follows: {jobset.x-k8s.io: [jobsets]}
kubevirt:
  makes: {kubevirt.io: [virtualmachines]}
  follows: {kubevirt.io: [virtualmachineinstances]}
lws:
  makes: {leaderworkerset.x-k8s.io: [leaderworkersets]}
ray:
  makes: {ray.io: [rayclusters, rayjobs, rayservices]}
volcano:
  makes: {batch.volcano.sh: [jobs]}
