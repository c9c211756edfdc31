# `built_in.rs` explains the fields. Every object has the generation 2.
- kinds: [[RayCluster, rayclusters.ray.io]]
  statuses:
    - [Progressing, its head is not ready, {state: ready, conditions: [{type: HeadPodReady, status: "False"}]}]
    - [Progressing, 1 of 2 workers, {conditions: [&head {type: HeadPodReady, status: "True"}], readyWorkerReplicas: 1, desiredWorkerReplicas: 2}]
    - [Progressing, exceeded quota, {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}]
    - [Healthy, "", {observedGeneration: 1, conditions: [*head]}]
  sizes:
    - [{headGroupSpec: {template: &gpu {spec: {containers: [&container {resources: &one {limits: {nvidia.com/gpu: 1}}}]}}}}, 1, 1]
    - - &cluster
        headGroupSpec: {template: &cpu {spec: {containers: [{}]}}}
        workerGroupSpecs:
          - {template: *gpu}
          - {template: *gpu, replicas: 1, minReplicas: 2, numOfHosts: 4}
          - {template: *gpu, replicas: 9, maxReplicas: 3}
          - {template: *gpu, replicas: 5, suspend: true}
      - 12
      - 11
  stops: [[{}, &suspend {spec: {suspend: true}}]]

- kinds: [[RayJob, rayjobs.ray.io]]
  statuses:
    - [Progressing, it is Initializing, {jobDeploymentStatus: Initializing}]
    - [Healthy, "", {jobDeploymentStatus: Running, jobStatus: RUNNING}]
    - [Completed, "", {jobDeploymentStatus: Complete, jobStatus: SUCCEEDED}]
    - [Unhealthy, it failed, {jobDeploymentStatus: Complete, jobStatus: STOPPED}]
    - [Unhealthy, "AppFailed: exit 1", {jobDeploymentStatus: Failed, reason: AppFailed, message: exit 1}]
    - [Unhealthy, no entrypoint, {jobDeploymentStatus: ValidationFailed, message: no entrypoint}]
  sizes:
    - [{rayClusterSpec: *cluster}, 13, 11]
    - [{rayClusterSpec: *cluster, submissionMode: HTTPMode}, 12, 11]
    - [{clusterSelector: {ray.io/cluster: a}}, 1, 0]
  stops:
    - [{shutdownAfterJobFinishes: true}, *suspend]
    - [{}, {refused: shutdownAfterJobFinishes}]
    - [{shutdownAfterJobFinishes: true, clusterSelector: {a: b}}, {refused: clusterSelector}]

- kinds: [[RayService, rayservices.ray.io]]
  statuses:
    - [Progressing, ZeroServeEndpoints, {conditions: [{type: Ready, status: "False", reason: ZeroServeEndpoints}]}]
    - [Healthy, "", {conditions: [&ready {type: Ready, status: "True"}]}]
    - [Progressing, "", {conditions: [*ready, {type: UpgradeInProgress, status: "True"}]}]
    - [Unhealthy, InitializingTimeout, {conditions: [{type: Ready, status: "False", reason: InitializingTimeout}]}]
  sizes: [[{rayClusterConfig: *cluster}, 12, 11]]
  stops: [[{}, *suspend]]

- kinds: [[PyTorchJob, pytorchjobs.kubeflow.org]]
  statuses: &training
    - [Progressing, JobCreated, {conditions: [&created {type: Created, status: "True", reason: JobCreated}]}]
    - [Healthy, "", {conditions: [*created, {type: Running, status: "True"}]}]
    - [Completed, "", {conditions: [{type: Running, status: "False"}, {type: Succeeded, status: "True"}]}]
    - [Unhealthy, exit 1, {conditions: [*created, &failed {type: Failed, status: "True", message: exit 1}]}]
  sizes: [[{pytorchReplicaSpecs: {Master: {template: *gpu}, Worker: {template: *gpu, replicas: 3}}}, 4, 4]]
  stops: &run_policy [[{}, {spec: {runPolicy: {suspend: true}}}]]

- kinds: [[TFJob, tfjobs.kubeflow.org]]
  statuses: *training
  sizes: [[{tfReplicaSpecs: {PS: {template: *cpu, replicas: 2}, Worker: {template: *gpu}}}, 3, 1]]
  stops: *run_policy

- kinds: [[MPIJob, mpijobs.kubeflow.org]]
  statuses: *training
  sizes: [[{mpiReplicaSpecs: {Launcher: {template: *cpu}, Worker: {template: *gpu}}}, 1, 0]]
  stops: *run_policy

- kinds: [[TrainJob, trainjobs.trainer.kubeflow.org]]
  statuses:
    - [Progressing, "", {jobsStatus: [{active: 1, ready: 0}]}]
    - [Healthy, "", {jobsStatus: [{active: 1, ready: 1}]}]
    - [Completed, "", {conditions: [{type: Complete, status: "True"}]}]
    - [Unhealthy, exit 1, {conditions: [*failed]}]
  sizes:
    - [{trainer: {numNodes: 4, resourcesPerNode: *one}}, 4, 4]
    - [{runtimeRef: {name: torch}}, 1, 0]
  stops: [[{}, *suspend]]

- kinds: [[Notebook, notebooks.kubeflow.org]]
  statuses:
    - [Progressing, "", {readyReplicas: 0, conditions: []}]
    - [Healthy, "", {readyReplicas: 1}]
  sizes: [[{template: *gpu}, 1, 1]]
  stops: [[{}, {metadata: {annotations: {kubeflow-resource-stopped: gsp-operator}}}]]

- kinds: [[JobSet, jobsets.jobset.x-k8s.io]]
  statuses:
    - [Progressing, "", {replicatedJobsStatus: [{active: 1, ready: 0}]}]
    - [Healthy, "", {replicatedJobsStatus: [{ready: 0}, {ready: 2}]}]
    - [Completed, "", {conditions: [{type: Completed, status: "True"}]}]
    - [Unhealthy, exit 1, {conditions: [*failed]}]
  sizes:
    - - replicatedJobs:
          - {template: {spec: {template: *cpu}}}
          - {replicas: 2, template: {spec: {template: *gpu, parallelism: 4, completions: 3}}}
      - 7
      - 6
  stops: [[{}, *suspend]]

- kinds: [[Job, jobs.batch.volcano.sh]]
  statuses:
    - [Progressing, it is Pending, {state: {phase: Pending}, conditions: [{status: Pending}]}]
    - [Healthy, "", {state: {phase: Running}}]
    - [Completed, "", {state: {phase: Completed}}]
    - [Unhealthy, it is Terminated, {state: {phase: Terminated}}]
  sizes: [[{tasks: [{template: *gpu}, {template: *gpu, replicas: 2}]}, 2, 2]]
  stops:
    - [{volumes: [{volumeClaimName: data}]}, delete]
    - [{volumes: [{volumeClaim: {}}]}, {refused: volumeClaim}]

- kinds: [[LeaderWorkerSet, leaderworkersets.leaderworkerset.x-k8s.io]]
  statuses:
    - [Progressing, "", {replicas: 1}]
    - [Healthy, "", {readyReplicas: 1}]
    - [Progressing, "", {readyReplicas: 1, conditions: [{type: UpdateInProgress, status: "True"}]}]
    - [Progressing, has not seen the change, {readyReplicas: 1, observedGeneration: 1}]
  sizes:
    - [{replicas: 2, leaderWorkerTemplate: {size: 4, leaderTemplate: *cpu, workerTemplate: *gpu}}, 8, 6]
    - [{leaderWorkerTemplate: {workerTemplate: *gpu}}, 1, 1]
  stops:
    - [{leaderWorkerTemplate: {}}, {spec: {replicas: 0}}]
    - [{leaderWorkerTemplate: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}, {refused: whenScaled}]

- kinds: [[InferenceService, inferenceservices.serving.kserve.io]]
  statuses:
    - [Progressing, MinimumReplicasUnavailable, {conditions: [{type: Ready, status: "False", reason: MinimumReplicasUnavailable}]}]
    - [Healthy, "", {observedGeneration: 1, conditions: [*ready]}]
    - [Unhealthy, "ModelLoadFailed: no weights", {modelStatus: {transitionStatus: BlockedByFailedLoad, lastFailureInfo: {reason: ModelLoadFailed, message: no weights}}}]
  sizes:
    - [{predictor: {minReplicas: 2, model: *container}, transformer: {containers: [{}]}}, 3, 2]
    - [{predictor: {minReplicas: 0, model: *container, workerSpec: {pipelineParallelSize: 3, containers: [*container]}}}, 3, 3]
  stops: [[{}, {metadata: {annotations: {serving.kserve.io/stop: "true"}}}]]

- kinds: [[ScaledObject, scaledobjects.keda.sh]]
  statuses:
    - [Progressing, ScaledObjectCheckFailed, {conditions: [{type: Ready, status: "False", reason: ScaledObjectCheckFailed}]}]
    - [Healthy, "", {conditions: [*ready, {type: Active, status: "False"}]}]
  stops: [[{}, {metadata: {annotations: {autoscaling.keda.sh/paused: "true"}}}]]

- kinds: [[Cluster, clusters.postgresql.cnpg.io]]
  statuses:
    - [Progressing, "Setting up primary: Creating", {phase: Setting up primary, phaseReason: Creating}]
    - [Healthy, "", {phase: &well Cluster in healthy state, readyInstances: 1, conditions: [*ready]}]
    - [Progressing, "", {phase: *well, conditions: [*ready, {type: cnpg.io/hibernation, status: "True"}]}]
    - [Unhealthy, unrecoverable, {phase: Cluster is unrecoverable and needs manual intervention}]
  sizes: [[{instances: 3, resources: *one}, 3, 3], [{}, 1, 0]]
  stops: [[{}, {metadata: {annotations: {cnpg.io/hibernation: "on"}}}]]

- kinds: [[VirtualMachine, virtualmachines.kubevirt.io]]
  statuses:
    - [Progressing, it is Starting, {printableStatus: Starting}]
    - [Healthy, "", {printableStatus: Running, ready: true, observedGeneration: 1}]
    - [Unhealthy, no disk, {printableStatus: Stopped, conditions: [{type: Failure, status: "True", message: no disk}]}]
  sizes:
    - [{template: {spec: {domain: {memory: {guest: 1Gi}, devices: {gpus: [&card {deviceName: nvidia.com/gpu}, *card]}}}}}, 1, 2]
  stops:
    - [{runStrategy: Always}, {spec: {runStrategy: Halted}}]
    - [{running: true}, {spec: {running: false}}]

- kinds: [[HTTPRoute, httproutes.gateway.networking.k8s.io]]
  statuses:
    - [Progressing, no gateway, {parents: []}]
    - [Progressing, Pending, {parents: [{conditions: [{type: Accepted, status: "False", reason: Pending}]}]}]
    - [Progressing, "", {parents: [{conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}]}]
    - [Healthy, "", {parents: [{conditions: [&accepted {type: Accepted, status: "True", observedGeneration: 2}]}]}]
    - [Unhealthy, BackendNotFound, {parents: [{conditions: [*accepted, {type: ResolvedRefs, status: "False", reason: BackendNotFound}]}]}]

- kinds: [[Certificate, certificates.cert-manager.io]]
  statuses:
    - [Progressing, asking, {conditions: [{type: Issuing, status: "True", message: asking}]}]
    - [Progressing, "", {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}]
    - [Unhealthy, refused, {lastFailureTime: now, conditions: [&refused {type: Issuing, status: "False", message: refused}]}]
    - [Healthy, "", {lastFailureTime: now, conditions: [*refused, *ready]}]
