package decode

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// kubernetesChoices holds the values of Kubernetes' own enums, which its types do not list.
var kubernetesChoices = map[reflect.Type]string{
	reflect.TypeFor[corev1.AppArmorProfileType]():  "Localhost RuntimeDefault Unconfined",
	reflect.TypeFor[corev1.DNSPolicy]():            "ClusterFirst ClusterFirstWithHostNet Default None",
	reflect.TypeFor[corev1.IPFamily]():             "IPv4 IPv6",
	reflect.TypeFor[corev1.IPFamilyPolicy]():       "SingleStack PreferDualStack RequireDualStack",
	reflect.TypeFor[corev1.MountPropagationMode](): "None HostToContainer Bidirectional",
	reflect.TypeFor[corev1.NodeInclusionPolicy]():  "Honor Ignore",
	reflect.TypeFor[corev1.NodeSelectorOperator](): "In NotIn Exists DoesNotExist Gt Lt",
	reflect.TypeFor[corev1.PersistentVolumeAccessMode](): "ReadWriteOnce ReadWriteOncePod ReadWriteMany " +
		"ReadOnlyMany",
	reflect.TypeFor[corev1.PersistentVolumeMode]():          "Filesystem Block",
	reflect.TypeFor[corev1.PodFSGroupChangePolicy]():        "Always OnRootMismatch",
	reflect.TypeFor[corev1.PreemptionPolicy]():              "PreemptLowerPriority Never",
	reflect.TypeFor[corev1.Protocol]():                      "TCP UDP SCTP",
	reflect.TypeFor[corev1.PullPolicy]():                    "Always IfNotPresent Never",
	reflect.TypeFor[corev1.RestartPolicy]():                 "Always",
	reflect.TypeFor[corev1.SeccompProfileType]():            "Localhost RuntimeDefault Unconfined",
	reflect.TypeFor[corev1.ServiceAffinity]():               "ClientIP None",
	reflect.TypeFor[corev1.ServiceExternalTrafficPolicy]():  "Cluster Local",
	reflect.TypeFor[corev1.ServiceInternalTrafficPolicy]():  "Cluster Local",
	reflect.TypeFor[corev1.ServiceType]():                   "ClusterIP NodePort LoadBalancer ExternalName",
	reflect.TypeFor[corev1.TaintEffect]():                   "NoSchedule PreferNoSchedule NoExecute",
	reflect.TypeFor[corev1.TerminationMessagePolicy]():      "File FallbackToLogsOnError",
	reflect.TypeFor[corev1.TolerationOperator]():            "Equal Exists Gt Lt",
	reflect.TypeFor[corev1.URIScheme]():                     "HTTP HTTPS",
	reflect.TypeFor[corev1.UnsatisfiableConstraintAction](): "DoNotSchedule ScheduleAnyway",
	reflect.TypeFor[metav1.LabelSelectorOperator]():         "In NotIn Exists DoesNotExist",
	reflect.TypeFor[corev1.HostPathType](): "Directory DirectoryOrCreate File FileOrCreate Socket " +
		"CharDevice BlockDevice",
}

// kubernetesEnum is as strict as Kubernetes, so that an embedded spec means the same anywhere.
func (d *decoder) kubernetesEnum(target reflect.Value, path finding.Path) bool {
	choices := strings.Fields(kubernetesChoices[target.Type()])
	if len(choices) == 0 || target.IsZero() || slices.Contains(choices, target.String()) {
		return true
	}
	d.findings.Add(finding.WrongType, path, "%s is not a valid choice", finding.Quote(target.String())).
		Suggest(target.String(), choices)
	target.SetZero()
	return false
}
