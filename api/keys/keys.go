// Package keys names the labels and annotations that are Gatehouse's own.
package keys

import "strings"

// Prefix starts every key of ours.
const Prefix = "gatehouse.dev/"

// Annotations that users put on a resource.
const (
	// AllowDataLoss lists, separated by commas, the hosts whose last copy of
	// some data an update may delete.
	AllowDataLoss = Prefix + "allow-data-loss"
	// XMLValues is "raw" or "text": how to read a setting that looks like XML.
	XMLValues = Prefix + "xml-values"
	// Adopt, with the value AdoptAnyway, accepts that a takeover changes the installation.
	Adopt       = Prefix + "adopt"
	AdoptAnyway = "anyway"
)

// Annotations that the two services put on a resource.
const (
	// Readmit makes the webhook derive spec.normalized afresh whenever its value changes.
	Readmit = Prefix + "readmit"
	// ToleratedFaults lists the faults that a resource had before Gatehouse judged it.
	ToleratedFaults = Prefix + "tolerated-faults"
	// ReadAs is the release of the Altinity operator whose reading of those faults applies.
	ReadAs = Prefix + "read-as"
	// KeptBehaviour lists the parts of an adopted spec that still mean what they did under that operator.
	KeptBehaviour = Prefix + "kept-behaviour"
)

// Records are the annotations in which the webhook keeps a resource's history.
var Records = []string{ToleratedFaults, ReadAs, KeptBehaviour}

// Role is the label that tells a shard's writer from its readers, and a Keeper's
// leader from its followers.
const Role = Prefix + "role"

// The values of Role.
const (
	Primary  = "primary"
	Replica  = "replica"
	Leader   = "leader"
	Follower = "follower"
)

// Annotations on child objects.
const (
	// AppliedHash identifies what the reconciler last declared for an object.
	AppliedHash = Prefix + "applied-hash"
	// Revision identifies what the user asked of a pod when it was started.
	Revision = Prefix + "revision"
	// MountedFiles changes with a pod's configuration, which makes the kubelet refresh it at once.
	MountedFiles = Prefix + "mounted-files"
	// Endpoint says where the reconciler reaches a pod's server, if it does.
	Endpoint = Prefix + "endpoint"
	// Authority identifies the certificate authorities that a pod's server read at its start.
	Authority = Prefix + "authority"
	// Draining holds the time at which a pod began to be drained.
	Draining = Prefix + "draining"
	// Stage says of a StatefulSet's host whether it is joining, rebuilding, starting or rolled back.
	Stage = Prefix + "stage"
	// Adopted says of a StatefulSet what its pod was found to be when it was taken over.
	Adopted = Prefix + "adopted"
	// Roster lists, on the common ConfigMap, the hosts that the servers are told about.
	Roster = Prefix + "roster"
	// Member repeats a Keeper's entry in the roster on its StatefulSet.
	Member = Prefix + "member"
	// Marker is what a server reads back once it has loaded the files of a ConfigMap or Secret.
	Marker = Prefix + "marker"
	// IssuedFor names the StatefulSet for which cert-manager made a Secret.
	IssuedFor = Prefix + "issued-for"
	// DeclaredKeys lists the labels and annotations of a pod that came from its resource.
	DeclaredKeys = Prefix + "declared-keys"
	// ClaimedBy records which resource uses a claim, and for what. Claims have no
	// owner reference, so that garbage collection can never delete one.
	ClaimedBy = Prefix + "claimed-by"
)

// RestartedAt is the pod annotation with which kubectl rollout restart asks for a new pod.
const RestartedAt = "kubectl.kubernetes.io/restartedAt"

// ChangeCause is the annotation in which kubectl can record a command line, passwords included.
const ChangeCause = "kubernetes.io/change-cause"

// A child object with one of these keys would look, to a deployment tool, like
// a part of its release that is no longer wanted, and be pruned.
var trackingPrefixes = []string{
	"kubectl.kubernetes.io/last-applied-configuration",
	"applyset.kubernetes.io/",
	"argocd.argoproj.io/",
	"config.k8s.io/owning-inventory",
	"helm.sh/hook",
	"helm.sh/resource-policy",
	"helm.toolkit.fluxcd.io/",
	"kapp.k14s.io/",
	"kustomize.toolkit.fluxcd.io/",
	"meta.helm.sh/",
	"objectset.rio.cattle.io/",
}

// IsOurs reports whether a key belongs to Gatehouse.
func IsOurs(key string) bool {
	return strings.HasPrefix(key, Prefix)
}

// IsTracking reports whether a key is a deployment tool's record of what it manages.
func IsTracking(key string) bool {
	for _, prefix := range trackingPrefixes {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}
