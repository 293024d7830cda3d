#!/bin/sh
# Makes a kind cluster with a registry beside it, installs Bobbin from a release, and runs one Thread.
# It needs Docker and kind. "hack/kind-demo.sh down" removes both again.
set -eu

cd "$(dirname "$0")/.."
cluster=bobbin-demo registry=bobbin-demo-registry port=${REGISTRY_PORT:-5001}
for program in docker kind; do
  command -v $program >/dev/null || { echo "hack/kind-demo.sh needs $program; \"make dev\" does not" >&2; exit 1; }
done
mkdir -p .dev
export KUBECONFIG="$PWD/.dev/kind.kubeconfig"
if [ "${1:-}" = down ]; then
  kind delete cluster --name $cluster
  exec docker rm --force --volumes $registry
fi
PATH=$PWD/bin:$(hack/tools.sh helm):$PATH

kind get clusters | grep -qx $cluster || kind create cluster --name $cluster --wait 5m
kind export kubeconfig --name $cluster
docker container inspect $registry >/dev/null 2>&1 ||
  docker run --detach --name $registry --network kind --publish "127.0.0.1:$port:5000" registry:3

# The node and the manager both reach the registry at its private address, where plain HTTP is allowed.
inside=$(docker inspect --format '{{.NetworkSettings.Networks.kind.IPAddress}}' $registry):5000
printf '[host."http://%s"]\n' "$inside" |
  docker exec --interactive $cluster-control-plane sh -c "mkdir -p '/etc/containerd/certs.d/$inside' && cat >'/etc/containerd/certs.d/$inside/hosts.toml'"

arch=$(docker version --format '{{.Server.Arch}}')
make push REGISTRY="$inside/bobbin" PUSH_TO="127.0.0.1:$port/bobbin" PLATFORMS="linux/$arch"
helm upgrade --install bobbin dist/bobbin-[0-9]*.tgz --namespace bobbin-system --create-namespace --wait
helm upgrade --install agents dist/bobbin-tenant-*.tgz --namespace bobbin-system --wait \
  --set "bridges.arch=$arch" --set providers.echo.image=debian:12-slim
kubectl apply --namespace agents --filename - <<THREAD
apiVersion: bobbin.dev/v1alpha1
kind: Thread
metadata: {name: hello}
spec:
  providerRef: {name: echo}
  turns: [{name: greet, prompt: Hello from a real pod.}]
THREAD
kubectl wait --namespace agents --for=condition=Ready thread/hello --timeout=5m
kubectl bobbin logs --namespace agents hello
echo "To go on: export KUBECONFIG=$KUBECONFIG"
