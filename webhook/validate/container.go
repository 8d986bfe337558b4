package validate

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

var imageReference = regexp.MustCompile(`^([\w.:\[\]-]+/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@[\w+.-]+:\w+)?$`)

func (s subject) container(container *corev1.Container, hostNetwork bool, at finding.Path) {
	if container.Image == "" {
		s.missing(finding.BadPod, at, "image")
	} else if !imageReference.MatchString(container.Image) {
		s.Add(finding.BadPod, at.Child("image"),
			"%s is not of the form [registry/]lower-case-name[:tag][@digest]", finding.Quote(container.Image))
	}
	s.containerPorts(container.Ports, hostNetwork, at.Child("ports"))
	s.environment(container, at)
	s.resources(container.Resources, at.Child("resources"))
	s.mounts(container.VolumeMounts, at.Child("volumeMounts"))
	s.probe(container.StartupProbe, at.Child("startupProbe"), true)
	s.probe(container.LivenessProbe, at.Child("livenessProbe"), true)
	s.probe(container.ReadinessProbe, at.Child("readinessProbe"), false)
	if hooks := container.Lifecycle; hooks != nil {
		if hooks.PostStart != nil {
			s.exactlyOne(chosen(*hooks.PostStart), at.Child("lifecycle", "postStart"), "exec")
		}
		if hooks.PreStop != nil {
			s.exactlyOne(chosen(*hooks.PreStop), at.Child("lifecycle", "preStop"), "exec")
		}
	}
	if security := container.SecurityContext; security != nil {
		s.identity(map[string]*int64{"runAsUser": security.RunAsUser, "runAsGroup": security.RunAsGroup},
			security.SeccompProfile, at.Child("securityContext"))
		if ptr.Deref(security.Privileged, false) && !ptr.Deref(security.AllowPrivilegeEscalation, true) {
			s.Add(finding.BadPod, at.Child("securityContext"),
				"cannot be privileged and also forbid privilege escalation")
		}
	}
}

func (s subject) identity(ids map[string]*int64, seccomp *corev1.SeccompProfile, at finding.Path) {
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		if id := ids[name]; id != nil && len(validation.IsValidUserID(*id)) > 0 {
			s.Add(finding.BadPod, at.Child(name), "%d is not a valid id", *id)
		}
	}
	if seccomp != nil && seccomp.Type == corev1.SeccompProfileTypeLocalhost && seccomp.LocalhostProfile == nil {
		s.missing(finding.BadPod, at, "seccompProfile", "localhostProfile")
	}
}

func (s subject) containerPorts(ports []corev1.ContainerPort, hostNetwork bool, list finding.Path) {
	names, numbers := map[string]bool{}, map[corev1.ContainerPort]bool{}
	for i, port := range ports {
		at := list.Index(i)
		key := corev1.ContainerPort{
			ContainerPort: port.ContainerPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP),
		}
		if port.Name != "" {
			s.check(finding.BadPod, at.Child("name"), port.Name, validation.IsValidPortName)
			if names[port.Name] {
				s.Add(finding.BadPod, at.Child("name"), "another port is also named %s", finding.Quote(port.Name))
			}
		}
		switch {
		case port.ContainerPort == 0:
			s.missing(finding.BadPod, at, "containerPort")
		case numbers[key]:
			s.Add(finding.BadPod, at.Child("containerPort"), "%d is listed twice", port.ContainerPort)
		case hostNetwork && port.HostPort != 0 && port.HostPort != port.ContainerPort:
			s.Add(finding.BadPod, at.Child("hostPort"), "must equal containerPort under hostNetwork")
		}
		s.portNumber(finding.BadPod, port.ContainerPort, at.Child("containerPort"))
		s.portNumber(finding.BadPod, port.HostPort, at.Child("hostPort"))
		names[port.Name], numbers[key] = true, true
	}
}

// portNumber lets zero pass, which stands for a port that was not written.
func (s subject) portNumber(rule *finding.Rule, port int32, at finding.Path) {
	if port != 0 && len(validation.IsValidPortNum(int(port))) > 0 {
		s.Add(rule, at, "%d is not between 1 and 65535", port)
	}
}

func (s subject) portOrName(rule *finding.Rule, port intstr.IntOrString, at finding.Path) {
	switch {
	case port.Type == intstr.Int:
		s.portNumber(rule, port.IntVal, at)
	case port.IntValue() > 0:
		s.Add(rule, at, "%s is read as a name", finding.Quote(port.StrVal)).Fix("remove the quotes")
	case port.StrVal != "":
		s.check(rule, at, port.StrVal, validation.IsValidPortName)
	}
}

func (s subject) environment(container *corev1.Container, at finding.Path) {
	for i, variable := range container.Env {
		entry, from := at.Child("env").Index(i), variable.ValueFrom
		if variable.Name == "" {
			s.missing(finding.BadPod, entry, "name")
		} else if len(validation.IsRelaxedEnvVarName(variable.Name)) > 0 {
			// NAME=value here would hold the value, which may be a secret.
			s.Add(finding.BadPod, entry.Child("name"), `can hold only printable ASCII characters other than "="`)
		}
		if from == nil {
			continue
		}
		s.exactlyOne(chosen(*from), entry.Child("valueFrom"), "secretKeyRef")
		switch {
		case variable.Value != "":
			s.Add(finding.BadPod, entry, "has value and valueFrom, but can have only one of them")
		case from.SecretKeyRef != nil:
			s.keyRef(from.SecretKeyRef.Name, from.SecretKeyRef.Key, entry.Child("valueFrom", "secretKeyRef"))
		case from.ConfigMapKeyRef != nil:
			s.keyRef(from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, entry.Child("valueFrom", "configMapKeyRef"))
		case from.FieldRef != nil:
			s.podField(from.FieldRef.FieldPath, entry.Child("valueFrom", "fieldRef"))
		}
	}
	for i, source := range container.EnvFrom {
		s.exactlyOne(chosen(source), at.Child("envFrom").Index(i), "secretRef")
		if source.SecretRef != nil && source.SecretRef.Name == "" ||
			source.ConfigMapRef != nil && source.ConfigMapRef.Name == "" {
			s.missing(finding.BadPod, at.Child("envFrom").Index(i), chosen(source)[0], "name")
		}
	}
}

func (s subject) podField(field string, at finding.Path) {
	fields := strings.Fields(`metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName
		status.hostIP status.hostIPs status.podIP status.podIPs`)
	subscripted := strings.HasPrefix(field, "metadata.labels['") || strings.HasPrefix(field, "metadata.annotations['")
	if !subscripted && !slices.Contains(fields, field) && !s.Covers(at) {
		s.Add(finding.BadPod, at.Child("fieldPath"), "%s cannot be put in a variable", finding.Quote(field)).
			Suggest(field, fields)
	}
}

func (s subject) keyRef(name, key string, at finding.Path) {
	switch {
	case name == "":
		s.missing(finding.BadPod, at, "name")
	case key == "":
		s.missing(finding.BadPod, at, "key")
	default:
		s.check(finding.BadPod, at.Child("name"), name, validation.IsDNS1123Subdomain)
		s.check(finding.BadPod, at.Child("key"), key, validation.IsConfigMapKey)
	}
}

func (s subject) resources(resources corev1.ResourceRequirements, at finding.Path) {
	s.resourceList(resources.Requests, at.Child("requests"))
	s.resourceList(resources.Limits, at.Child("limits"))
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[name]
		if limit, limited := resources.Limits[name]; limited && request.Cmp(limit) > 0 {
			s.Add(finding.BadPod, at.Child("requests", string(name)), "%s is above the limit of %s", &request, &limit)
		}
	}
}

func (s subject) resourceList(list corev1.ResourceList, at finding.Path) {
	standard := []string{
		string(corev1.ResourceCPU), string(corev1.ResourceMemory), string(corev1.ResourceEphemeralStorage),
	}
	for _, key := range slices.Sorted(maps.Keys(list)) {
		name, amount := string(key), list[key]
		switch {
		case !slices.Contains(standard, name) && !strings.Contains(name, "/") &&
			!strings.HasPrefix(name, corev1.ResourceHugePagesPrefix):
			s.Add(finding.BadPod, at.Child(name), "is not a resource").Suggest(name, standard)
		case amount.Sign() < 0:
			s.Add(finding.BadPod, at.Child(name), "%s is negative", &amount)
		case key == corev1.ResourceMemory && amount.Sign() > 0 && amount.CmpInt64(1<<20) < 0:
			s.Add(finding.DoubtfulPod, at.Child(name), "%s is less than a megabyte", &amount).
				Fix("the suffix for mebibytes is Mi")
		}
	}
}

func (s subject) mounts(mounts []corev1.VolumeMount, list finding.Path) {
	taken := map[string]bool{}
	for i, mount := range mounts {
		switch at := list.Index(i); {
		case mount.Name == "":
			s.missing(finding.BadPod, at, "name")
		case mount.MountPath == "":
			s.missing(finding.BadPod, at, "mountPath")
		case taken[mount.MountPath]:
			s.Add(finding.BadPod, at.Child("mountPath"), "%s is mounted twice", finding.Quote(mount.MountPath))
		case path.IsAbs(mount.SubPath) || slices.Contains(strings.Split(mount.SubPath, "/"), ".."):
			s.Add(finding.BadPod, at.Child("subPath"),
				"%s must be a relative path without ..", finding.Quote(mount.SubPath))
		}
		taken[mount.MountPath] = true
	}
}

func (s subject) probe(probe *corev1.Probe, at finding.Path, singleSuccess bool) {
	if probe == nil {
		return
	}
	s.exactlyOne(chosen(probe.ProbeHandler), at, "httpGet")
	if singleSuccess && probe.SuccessThreshold > 1 {
		s.Add(finding.BadPod, at.Child("successThreshold"), "must be 1")
	}
	if min(probe.InitialDelaySeconds, probe.TimeoutSeconds, probe.PeriodSeconds, probe.SuccessThreshold,
		probe.FailureThreshold) < 0 {
		s.Add(finding.BadPod, at, "has a negative time or threshold")
	}
	port := func(port intstr.IntOrString, handler string) {
		if port == (intstr.IntOrString{}) {
			s.missing(finding.BadPod, at, handler, "port")
		}
		s.portOrName(finding.BadPod, port, at.Child(handler, "port"))
	}
	if probe.HTTPGet != nil {
		port(probe.HTTPGet.Port, "httpGet")
	}
	if probe.TCPSocket != nil {
		port(probe.TCPSocket.Port, "tcpSocket")
	}
}

// probePorts takes a rendered pod, whose server has all its ports.
func (s subject) probePorts(spec *corev1.PodSpec, pod finding.Path) {
	eachContainer(spec, pod, func(container *corev1.Container, at finding.Path) {
		var names []string
		for _, port := range container.Ports {
			names = append(names, port.Name)
		}
		for i, probe := range []*corev1.Probe{
			container.StartupProbe, container.LivenessProbe, container.ReadinessProbe,
		} {
			if probe == nil {
				continue
			}
			name := cmp.Or(ptr.Deref(probe.HTTPGet, corev1.HTTPGetAction{}).Port.StrVal,
				ptr.Deref(probe.TCPSocket, corev1.TCPSocketAction{}).Port.StrVal)
			at := at.Child([]string{"startupProbe", "livenessProbe", "readinessProbe"}[i])
			if name != "" && !slices.Contains(names, name) && !s.Covers(at) {
				s.Add(finding.DoubtfulPod, at, "the container has no port named %s", finding.Quote(name)).
					Suggest(name, names)
			}
		}
	})
}
