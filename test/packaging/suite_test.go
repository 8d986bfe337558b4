// Package packaging_test checks the chart, the kustomize base and the Makefile's targets that ship them.
package packaging_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/test/support/controlplane"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

var (
	helm      = repository.Path(".local", "bin", "helm")
	kustomize = repository.Path(".local", "bin", "kustomize")

	// chart is the package, since that is what users install.
	chart string
	// kubeconfig is all that the tools know of clusters, so they never reach the developer's own.
	kubeconfig = os.DevNull
)

func TestPackaging(t *testing.T) {
	// go test reuses a result until a file changes that this very process has looked at.
	look := func(path string, _ fs.DirEntry, _ error) error {
		_, err := os.Stat(path)
		return err
	}
	for _, input := range []string{"config", "Makefile"} {
		NewWithT(t).Expect(filepath.WalkDir(repository.Path(input), look)).To(Succeed())
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "Packaging")
}

var _ = BeforeSuite(func() {
	dist := GinkgoT().TempDir()
	mustMake("chart", "kustomize", "VERSION=dev", "DIST="+dist)
	chart = filepath.Join(dist, "gatehouse-0.0.0-dev.tgz")
})

func run(stdin, program string, args ...string) controlplane.Result {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(context.Background(), program, args...)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); !steersTools(name) {
			command.Env = append(command.Env, variable)
		}
	}
	command.Env = append(command.Env, "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+GinkgoT().TempDir())
	command.Dir = repository.Path()
	command.Stdin = strings.NewReader(stdin)
	command.Stdout = &stdout
	command.Stderr = &stderr
	err := command.Run()
	return controlplane.Result{Stdout: stdout.String(), Stderr: stderr.String(), Err: err}
}

// steersTools reports whether a variable would carry the caller's settings into make or Helm.
func steersTools(name string) bool {
	return strings.HasPrefix(name, "HELM") || strings.HasSuffix(name, "_IMAGE") || name == "MAKEFLAGS" ||
		name == "TAG" || name == "REGISTRY"
}

func must(result controlplane.Result) string {
	GinkgoHelper()
	Expect(result.Err).NotTo(HaveOccurred(), result.Stderr)
	return result.Stdout
}

func mustMake(args ...string) {
	GinkgoHelper()
	must(run("", "make", args...))
}

func template(namespace, values string) controlplane.Result {
	return run(values, helm, "template", "any-name", chart, "--namespace", namespace, "--kube-version", "1.31.0",
		"--values", "-")
}

// objects holds manifests of any kind by "Kind/name" or "Kind/namespace/name".
type objects map[string]*unstructured.Unstructured

func parse(text string) objects {
	GinkgoHelper()
	parsed, decoder := objects{}, yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return parsed
		}
		Expect(err).NotTo(HaveOccurred())
		if document.Raw == nil {
			continue
		}
		object := &unstructured.Unstructured{}
		Expect(object.UnmarshalJSON(document.Raw)).To(Succeed())
		key := filepath.Join(object.GetKind(), object.GetNamespace(), object.GetName())
		Expect(parsed).NotTo(HaveKey(key))
		parsed[key] = object
	}
}

// render returns the chart's objects for the namespace ops.
func render(values string) objects {
	GinkgoHelper()
	return parse(must(template("ops", values)))
}

func defaults() objects {
	GinkgoHelper()
	return parse(must(template(tenancy.DefaultNamespace, "")))
}

func base() objects {
	GinkgoHelper()
	return parse(must(run("", kustomize, "build", "config")))
}

// get returns an object, which must exist and have no unknown field.
func get[T any](from objects, key string) *T {
	GinkgoHelper()
	Expect(from.keys("")).To(ContainElement(key))
	typed := new(T)
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(from[key].Object, typed, true)).
		To(Succeed())
	return typed
}

func (o objects) keys(prefix string) []string {
	var keys []string
	for key := range o {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	return keys
}
