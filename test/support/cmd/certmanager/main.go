// Certmanager runs cert-manager's controllers and CA injector for the cluster in $KUBECONFIG.
package main

import (
	"fmt"
	"os"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/gatehouse-operator/gatehouse/test/support/certmanager"
)

func main() {
	log.SetLogger(klog.Background())
	if err := certmanager.Run(signals.SetupSignalHandler(), os.Getenv("KUBECONFIG")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
