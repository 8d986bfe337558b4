// Package controlplane runs etcd, kube-apiserver and kube-controller-manager on loopback,
// and installs the shipped CRDs, RBAC and webhook configuration there or in another cluster.
package controlplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

// Options say what to run.
type Options struct {
	// State is the directory for kubeconfigs and logs.
	State string
	// Existing uses the cluster in $KUBECONFIG instead of starting one.
	Existing bool
	// Controllers is the controller manager's flag of that name. Empty runs none.
	Controllers string
	// WebhookHost is the address of this machine at which the API server reaches the webhook.
	WebhookHost string
}

// Plane is a cluster with Gatehouse's CRDs and roles.
type Plane struct {
	// Large, if it is set before the start, suits the plane to tens of thousands of objects.
	Large bool
	// Config and Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig string
	// Webhook says where the webhook must listen, and with which certificate.
	Webhook *envtest.WebhookInstallOptions

	state       string
	environment *envtest.Environment
	controllers *Process
	webhooksOn  bool
}

// Start brings the cluster up. Call Stop even if it fails.
func (p *Plane) Start(ctx context.Context, options Options) error {
	p.state, p.Kubeconfig = options.State, filepath.Join(options.State, "admin.kubeconfig")
	if _, err := os.Stat(asset("kubectl")); err != nil {
		return fmt.Errorf("the control plane is not installed; run make control-plane: %w", err)
	}
	environment := &envtest.Environment{
		UseExistingCluster:       &options.Existing,
		CRDDirectoryPaths:        []string{repository.Path("config", "crd")},
		ErrorIfCRDPathMissing:    true,
		BinaryAssetsDirectory:    asset(""),
		ControlPlaneStartTimeout: 2 * time.Minute,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
	}
	environment.ControlPlane.Etcd = &envtest.Etcd{Path: asset("etcd")}
	if p.Large {
		environment.ControlPlane.Etcd.Configure().Set("quota-backend-bytes", strconv.Itoa(8<<30))
	}
	environment.ControlPlane.KubectlPath = asset("kubectl")
	environment.ControlPlane.GetAPIServer().Path = asset("kube-apiserver")
	environment.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.96.0.0/16,fd00:10:96::/108").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	p.environment = environment
	var err error
	p.Config, err = environment.Start()
	if err != nil {
		return fmt.Errorf("starting the control plane: %w", err)
	}
	if err := p.writeAdminKubeconfig(options.Existing); err != nil {
		return fmt.Errorf("writing a kubeconfig: %w", err)
	}
	p.Webhook = &envtest.WebhookInstallOptions{
		Paths: []string{repository.Path("config", "webhook")}, LocalServingHost: options.WebhookHost,
	}
	if err := p.Webhook.PrepWithoutInstalling(); err != nil {
		return fmt.Errorf("making the webhook's certificate: %w", err)
	}
	if result := p.Kubectl(ctx, "", "apply", "-f", repository.Path("config", "rbac")); result.Err != nil {
		return fmt.Errorf("installing the roles: %s", result.Stderr)
	}
	if options.Controllers == "" {
		return nil
	}
	return p.startControllers(ctx, options.Controllers)
}

func asset(name string) string {
	return repository.Path(".local", "assets", name)
}

func (p *Plane) writeAdminKubeconfig(existing bool) error {
	if !existing {
		return os.WriteFile(p.Kubeconfig, p.environment.KubeConfig, 0o600)
	}
	config, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return err
	}
	if err := errors.Join(clientcmdapi.MinifyConfig(config), clientcmdapi.FlattenConfig(config)); err != nil {
		return err
	}
	return clientcmd.WriteToFile(*config, p.Kubeconfig)
}

// startControllers comes after the CRDs, which the garbage collector would otherwise be slow to notice.
func (p *Plane) startControllers(ctx context.Context, controllers string) (err error) {
	// Each resync goes through all claims.
	resync := time.Second
	if p.Large {
		resync = time.Minute
	}
	p.controllers, err = startProcess(p.state, asset("kube-controller-manager"),
		"--kubeconfig="+p.Kubeconfig, "--controllers="+controllers, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=500", "--kube-api-burst=1000", "--pvclaimbinder-sync-period="+resync.String(),
		"--flex-volume-plugin-dir="+p.state)
	if err != nil {
		return err
	}
	api, err := client.New(p.Config, client.Options{})
	if err != nil {
		return err
	}
	return p.controllers.await(ctx, func(ctx context.Context) bool {
		return api.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{}) == nil
	})
}

// Account returns the user name of a service's account.
func Account(service string) string {
	return "system:serviceaccount:" + tenancy.DefaultNamespace + ":gatehouse-" + service
}

// kubeconfigFor writes a kubeconfig with only the rights that are shipped for a service.
func (p *Plane) kubeconfigFor(service string) (string, error) {
	config, err := clientcmd.LoadFromFile(p.Kubeconfig)
	if err != nil {
		return "", err
	}
	for _, user := range config.AuthInfos {
		user.Impersonate = Account(service)
	}
	path := filepath.Join(p.state, service+".kubeconfig")
	return path, clientcmd.WriteToFile(*config, path)
}

// EnableWebhooks points the API server at the webhook, and waits until it calls there.
func (p *Plane) EnableWebhooks(ctx context.Context) error {
	api, err := client.New(p.Config, client.Options{})
	if err != nil {
		return err
	}
	var present admissionv1.MutatingWebhookConfiguration
	if api.Get(ctx, client.ObjectKey{Name: "gatehouse"}, &present) == nil && len(present.Webhooks) > 0 &&
		present.Webhooks[0].ClientConfig.Service != nil {
		return errors.New("this cluster already has Gatehouse deployed")
	}
	p.webhooksOn = true
	if err := p.removeWebhooks(ctx); err != nil {
		return err
	}
	for _, configuration := range []client.Object{
		p.Webhook.MutatingWebhooks[0].DeepCopy(), p.Webhook.ValidatingWebhooks[0].DeepCopy(),
	} {
		if err := api.Create(ctx, configuration); err != nil {
			return fmt.Errorf("installing the webhook configuration: %w", err)
		}
	}
	return p.awaitProbe(ctx, true)
}

// DisableWebhooks lets resources be stored as they are.
func (p *Plane) DisableWebhooks(ctx context.Context) error {
	if err := p.removeWebhooks(ctx); err != nil {
		return err
	}
	return p.awaitProbe(ctx, false)
}

func (p *Plane) removeWebhooks(ctx context.Context) error {
	result := p.Kubectl(ctx, "", "delete", "--ignore-not-found", "-f", repository.Path("config", "webhook"))
	if result.Err != nil {
		return fmt.Errorf("removing the webhook configuration: %s", result.Stderr)
	}
	return nil
}

// awaitProbe dry-runs a resource that only both hooks together give a form and a warning.
func (p *Plane) awaitProbe(ctx context.Context, hooked bool) error {
	const probe = `{"apiVersion": "clickhouse.altinity.com/v1", "kind": "ClickHouseInstallation", "metadata": ` +
		`{"name": "gatehouse-probe"}}`
	var last Result
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 30*time.Second, true,
		func(ctx context.Context) (bool, error) {
			last = p.Kubectl(ctx, probe, "create", "-n", tenancy.DefaultNamespace, "--dry-run=server", "-o",
				"json", "-f", "-")
			return last.Err == nil && strings.Contains(last.Stdout, `"normalized"`) == hooked &&
				strings.Contains(last.Stderr, "Warning") == hooked, nil
		})
	if err != nil {
		return fmt.Errorf("the API server does not reach the webhook (WEBHOOK_HOST sets its address): %s%w",
			last.Stderr, err)
	}
	return nil
}

// Result is what came of a command.
type Result struct {
	Stdout, Stderr string
	Err            error
}

// Kubectl runs the real kubectl as the administrator.
func (p *Plane) Kubectl(ctx context.Context, stdin string, args ...string) Result {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, asset("kubectl"), args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+p.Kubeconfig, "KUBECACHEDIR="+filepath.Join(p.state, "kubectl"))
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := command.Run()
	return Result{stdout.String(), stderr.String(), err}
}

// Stop ends all that Start began. In an existing cluster, the CRDs, the roles and all data stay.
func (p *Plane) Stop(ctx context.Context) error {
	if p.environment == nil {
		return nil
	}
	var errs []error
	if p.webhooksOn && *p.environment.UseExistingCluster {
		errs = append(errs, p.removeWebhooks(ctx))
	}
	if p.Webhook != nil {
		errs = append(errs, p.Webhook.Cleanup())
	}
	p.controllers.Stop()
	return errors.Join(append(errs, p.environment.Stop())...)
}
