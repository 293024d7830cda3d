package devcluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"bobbin.dev/bobbin/hack/node/reaper"
)

var controllers = []string{
	"clusterrole-aggregation-controller",
	"cronjob-controller",
	"disruption-controller",
	"garbage-collector-controller",
	"job-controller",
	"namespace-controller",
	"persistentvolumeclaim-protection-controller",
	"resourcequota-controller",
	"root-ca-certificate-publisher-controller",
	"serviceaccount-controller",
}

func (c *Cluster) findAssets(ctx context.Context) error {
	tools := exec.CommandContext(ctx, filepath.Join(c.Root, "hack", "tools.sh"), "control-plane")
	tools.Stderr = os.Stderr
	dir, err := tools.Output()
	if err != nil {
		return fmt.Errorf("hack/tools.sh control-plane: %w", err)
	}
	c.assets = strings.TrimSpace(string(dir))
	return nil
}

// Kubectl returns a kubectl command for this cluster, with bin/ on its PATH for the plugin.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	kubectl := exec.CommandContext(ctx, filepath.Join(c.assets, "kubectl"), args...)
	kubectl.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl-cache"), "PATH="+c.opts.BinDir+":"+os.Getenv("PATH"))
	return kubectl
}

// newControlPlane configures etcd and kube-apiserver, with their state in control-plane/.
func (c *Cluster) newControlPlane() (envtest.ControlPlane, error) {
	dir := c.path("control-plane")
	if err := os.RemoveAll(dir); err != nil {
		return envtest.ControlPlane{}, err
	}
	etcd := &envtest.Etcd{DataDir: filepath.Join(dir, "etcd")}
	server := &envtest.APIServer{CertDir: filepath.Join(dir, "certs")}
	dirErr := os.MkdirAll(server.CertDir, 0o700)
	log, logErr := c.openLog("control-plane")
	etcd.Out = log
	etcd.Err = log
	server.Out = log
	server.Err = log
	var etcdErr, serverErr error
	etcd.Path, etcdErr = reaper.Tie(filepath.Join(c.assets, "etcd"), filepath.Join(dir, "run-etcd"))
	server.Path, serverErr = reaper.Tie(filepath.Join(c.assets, "kube-apiserver"), filepath.Join(dir, "run-kube-apiserver"))

	flags := server.Configure().
		Disable("disable-admission-plugins"). // envtest turns ServiceAccount admission off.
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none")
	for name, value := range c.opts.APIServerFlags {
		flags.Set(name, value)
	}
	return envtest.ControlPlane{Etcd: etcd, APIServer: server}, errors.Join(dirErr, logErr, etcdErr, serverErr, c.reservePorts(etcd, server))
}

// reservePorts replaces envtest's ephemeral ports, which another process could take before the servers do.
func (c *Cluster) reservePorts(etcd *envtest.Etcd, server *envtest.APIServer) (err error) {
	var clients, peers, api string
	for _, address := range []*string{&clients, &peers, &api} {
		*address, err = c.ReserveAddress()
		if err != nil {
			return err
		}
	}
	etcd.URL = &url.URL{Scheme: "http", Host: clients}
	etcd.Configure().Set("listen-peer-urls", "http://"+peers)
	server.Address, server.Port, err = net.SplitHostPort(api)
	return err
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	if err := c.findAssets(ctx); err != nil {
		return err
	}
	plane, err := c.newControlPlane()
	if err != nil {
		return err
	}
	env := &envtest.Environment{
		ControlPlane:             plane,
		UseExistingCluster:       new(false),
		BinaryAssetsDirectory:    c.assets,
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
		ControlPlaneStartTimeout: startTimeout,
	}
	if !c.opts.NoBobbin {
		env.CRDDirectoryPaths = []string{filepath.Join(c.Root, "config", "crd", "bases")}
	}
	c.Config, err = env.Start()
	c.onStop(func() error {
		_ = env.Stop() // It kills a server that is slow to stop, and calls that an error. Their state is discarded.
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s\nstarting the control plane: %w", logTail(c.path("control-plane.log")), err)
	}
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return fmt.Errorf("making a client: %w", err)
	}
	c.Kubeconfig = c.path("kubeconfig")
	return WriteKubeconfig(c.Config, c.Kubeconfig)
}

// startControllers comes after the CRDs, which the garbage collector would otherwise find 30 s late.
func (c *Cluster) startControllers(context.Context) error {
	program := filepath.Join(c.assets, "kube-controller-manager")
	tree, err := reaper.Start(reaper.Command{
		Path: program,
		Args: []string{
			program, "--kubeconfig=" + c.Kubeconfig, "--controllers=" + strings.Join(controllers, ","),
			"--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000",
		},
		Log: c.path("kube-controller-manager.log"),
	})
	if err != nil {
		return fmt.Errorf("starting kube-controller-manager: %w", err)
	}
	c.onStop(func() error {
		tree.Stop(0)
		return nil
	})
	return nil
}

// APIServerPID finds the kube-apiserver among this process's children, since envtest does not give it.
func (c *Cluster) APIServerPID() (int, error) {
	lists, err := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if command, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(command), "--cert-dir="+c.Dir+"/") {
				return strconv.Atoi(child)
			}
		}
	}
	return 0, errors.Join(errors.New("the API server is not running"), err)
}
