apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - account.yaml
  - rbac.yaml
  - berth.yaml
  - service.yaml

images:
  - name: berth
    newName: registry.example.com/berth
    newTag: dev

# Any flag of "berth serve", as a variable. A change here restarts Berth.
configMapGenerator:
  - name: berth
    namespace: berth
    literals:
      - BERTH_KUBERNETES_IMAGE=registry.example.com/berth-runtime:dev
      # Right for "kubectl port-forward". A path here must be added to the probes.
      - BERTH_PUBLIC_URL=http://localhost:8700
      - BERTH_AGENT_URL=http://berth.berth.svc:8700
      - BERTH_COMPUTE=kubernetes
      - BERTH_KUBERNETES_NAMESPACE=berth-agents
