// Package altinityfixture makes the objects that the Altinity operator leaves of one small resource. It
// shares only the stock files with Gatehouse, so that a takeover is not compared with itself.
package altinityfixture

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/webhook/adoption"
)

// Installation is the resource demo, with what was made of it. Tests change either part before they use it.
type Installation struct {
	Options

	Manifest fixture.Manifest
	Status   status.Status
	Objects  []client.Object
}

// Options say what the manifest asks for.
type Options struct {
	Engine    engine.Engine
	Namespace string
	Replicas  int
	Image     string
	// Keepers is how many members of the Keeper demo a ClickHouse uses.
	Keepers int
	// Old leaves out what ClickHouse 18 refuses: the cluster's secret, and the stock profile.
	Old bool
}

// The passwords of the users app and reader. The latter is in the Secret passwords.
const (
	AppPassword    = "of-app"
	ReaderPassword = "of-reader"
)

// New returns a resource whose last change was completed.
func New(options Options) *Installation {
	options.Namespace, options.Image = cmp.Or(options.Namespace, "ns"), cmp.Or(options.Image, "clickhouse/server:25.8")
	i := &Installation{
		Options: options,
		Status:  status.Status{Phase: status.Completed, OperatorVersion: "0.25.6", Hosts: options.Replicas},
	}
	i.Manifest = fixture.New(i.Engine, "metadata.namespace="+i.Namespace, "metadata.labels.team=data",
		"metadata.finalizers=["+i.Engine.Traits().Finalizer+"]",
		fmt.Sprint("layout.replicasCount=", i.Replicas), "container.image='"+i.Image+"'", "claim.reclaimPolicy=Retain",
		"pod.spec.securityContext.fsGroup=101")
	entry := corev1.ServiceSpec{
		Type:      corev1.ServiceTypeClusterIP,
		ClusterIP: corev1.ClusterIPNone,
		Ports:     []corev1.ServicePort{{Name: "zk", Port: 2181, TargetPort: intstr.FromString("zk")}},
	}
	if i.Engine == engine.ClickHouse {
		i.writeClickHouse()
		entry = corev1.ServiceSpec{
			Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Name: "http", Port: 8123}},
		}
	}
	entry.Selector = i.labels(-1, "ready", "yes")
	i.Objects = append(i.Objects,
		&corev1.ConfigMap{
			ObjectMeta: i.meta(i.name("common-configd"), -1, "ConfigMap", i.role("Common")), Data: i.commonFiles(),
		},
		&corev1.ConfigMap{
			ObjectMeta: i.meta(i.name("common-usersd"), -1, "ConfigMap", i.role("CommonUsers")), Data: i.userFiles(),
		},
		&corev1.Service{
			ObjectMeta: i.meta(i.Engine.Traits().ServicePrefix+"-demo", -1, "Service", i.Engine.Traits().Short),
			Spec:       entry,
		},
		&policyv1.PodDisruptionBudget{
			ObjectMeta: i.meta(i.name("main"), -1, "cluster", "main"), Spec: policyv1.PodDisruptionBudgetSpec{
				MaxUnavailable: new(intstr.FromInt32(1)),
				Selector:       &metav1.LabelSelector{MatchLabels: i.labels(-1, "cluster", "main")},
			},
		})
	for replica := range i.Replicas {
		i.addHost(replica)
	}
	return i
}

func (i *Installation) writeClickHouse() {
	i.Manifest = i.Manifest.With("refs.serviceTemplate=front",
		"service={name: front, spec: {type: NodePort, ports: [{name: http, port: 8123}]}}",
		"users={app/password: "+AppPassword+
			", app/networks/ip: '::/0', reader/networks/ip: '::/0', reader/password: {valueFrom: {secretKeyRef: "+
			"{name: passwords, key: reader}}}}",
		"settings.max_concurrent_queries=150")
	for member := range i.Keepers {
		i.Manifest = i.Manifest.With(
			fmt.Sprintf("config.zookeeper.nodes.%d={host: chk-demo-main-0-%[1]d, port: 2181}", member))
	}
	i.Objects = append(i.Objects,
		&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: i.Namespace, Name: "passwords"},
			StringData: map[string]string{"reader": ReaderPassword},
		},
		&corev1.ConfigMap{
			ObjectMeta: i.meta("chi-storage-demo", -1, "ConfigMap", "ChiStorage"),
			Data:       map[string]string{"status-normalizedCompleted": i.Manifest.JSON()},
		})
	if !i.Old {
		i.Manifest = i.Manifest.With("cluster.secret.auto=true")
		i.Objects = append(i.Objects, &corev1.Secret{
			ObjectMeta: i.meta("demo-main-auto-secret", -1, "cluster", "main"),
			StringData: map[string]string{"secret": "OfTheCluster"},
		})
	}
}

func (i *Installation) name(rest string) string {
	return i.Engine.Traits().Short + "-demo-" + rest
}

func (i *Installation) host(replica int) string {
	return i.name(fmt.Sprint("main-0-", replica))
}

func (i *Installation) role(rest string) string {
	return map[engine.Engine]string{engine.ClickHouse: "Chi", engine.Keeper: "Chk"}[i.Engine] + rest
}

// labels takes a replica or -1, and then further keys and values.
func (i *Installation) labels(replica int, more ...string) map[string]string {
	pairs := append([]string{"app", "chop", "namespace", i.Namespace, i.Engine.Traits().Short, "demo"}, more...)
	if replica >= 0 {
		pairs = append(pairs, "cluster", "main", "shard", "0", "replica", fmt.Sprint(replica))
	}
	labels := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		labels[i.Engine.Label(engine.Label(pair[0]))] = pair[1]
	}
	return labels
}

func (i *Installation) meta(name string, replica int, more ...string) metav1.ObjectMeta {
	labels := i.labels(replica, append(more, "object-version", "5bfad93c")...)
	labels["team"] = "data"
	return metav1.ObjectMeta{Namespace: i.Namespace, Name: name, Labels: labels}
}

func (i *Installation) addHost(replica int) {
	name, own := i.host(replica), i.name(fmt.Sprint("deploy-confd-main-0-", replica))
	pod := i.pod(name, own)
	service := corev1.ServiceSpec{
		Type:                     corev1.ServiceTypeClusterIP,
		ClusterIP:                corev1.ClusterIPNone,
		PublishNotReadyAddresses: true,
		Selector:                 i.labels(replica),
	}
	for _, port := range pod.Containers[0].Ports {
		service.Ports = append(service.Ports, corev1.ServicePort{Name: port.Name, Port: port.ContainerPort})
	}
	claim := corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data", Labels: i.labels(replica)}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			VolumeMode:  new(corev1.PersistentVolumeFilesystem),
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			},
		},
	}
	i.Status.HostsWithTablesCreated = append(i.Status.HostsWithTablesCreated, name+"."+i.Namespace+".svc.cluster.local")
	i.Objects = append(i.Objects,
		&corev1.ConfigMap{ObjectMeta: i.meta(own, replica, "ConfigMap", "Host"), Data: i.hostFiles(replica)},
		&corev1.Service{ObjectMeta: i.meta(name, replica, "Service", "host"), Spec: service},
		&appsv1.StatefulSet{ObjectMeta: i.meta(name, replica), Spec: appsv1.StatefulSetSpec{
			Replicas:             new(int32(1)),
			ServiceName:          name,
			Selector:             &metav1.LabelSelector{MatchLabels: i.labels(replica)},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim},
			UpdateStrategy:       appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Name: "pod", Labels: i.labels(replica, "ready", "yes")}, Spec: pod,
			},
		}})
}

func (i *Installation) pod(host, ownFiles string) corev1.PodSpec {
	traits := i.Engine.Traits()
	fromSecret := func(variable, name, key string) corev1.EnvVar {
		return corev1.EnvVar{
			Name: variable,
			ValueFrom: &corev1.EnvVarSource{
				SecretKeyRef: &corev1.SecretKeySelector{
					LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: key,
				},
			},
		}
	}
	ready := &corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromInt32(9182)}
	server := corev1.Container{
		Name:  traits.Container,
		Image: i.Image,
		Env:   []corev1.EnvVar{{Name: "CLICKHOUSE_DATA_DIR", Value: traits.DataDir}},
		Ports: []corev1.ContainerPort{{Name: "zk", ContainerPort: 2181}, {Name: "raft", ContainerPort: 9444}},
	}
	if i.Engine == engine.ClickHouse {
		ready = &corev1.HTTPGetAction{Path: "/ping", Port: intstr.FromString("http")}
		server.Ports = []corev1.ContainerPort{
			{Name: "tcp", ContainerPort: 9000}, {Name: "http", ContainerPort: 8123},
			{Name: "interserver", ContainerPort: 9009},
		}
		server.Env = []corev1.EnvVar{
			fromSecret("CONFIGURATION_USERS_READER_PASSWORD", "passwords", "reader"),
			{Name: "CLICKHOUSE_SKIP_USER_SETUP", Value: "1"},
		}
	}
	if i.Engine == engine.ClickHouse && !i.Old {
		server.Env = append(server.Env,
			fromSecret("CLICKHOUSE_INTERNODE_CLUSTER_SECRET", "demo-main-auto-secret", "secret"))
	}
	server.ReadinessProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{HTTPGet: ready}, InitialDelaySeconds: 2, PeriodSeconds: 3,
	}
	pod := corev1.PodSpec{
		HostAliases:                   []corev1.HostAlias{{IP: "127.0.0.1", Hostnames: []string{host}}},
		TerminationGracePeriodSeconds: new(int64(30)),
		SecurityContext:               &corev1.PodSecurityContext{FSGroup: new(int64(101))},
	}
	for _, mount := range [][2]string{
		{i.name("common-configd"), traits.CommonDir}, {i.name("common-usersd"), traits.UsersDir},
		{ownFiles, traits.HostDir},
	} {
		server.VolumeMounts = append(server.VolumeMounts, corev1.VolumeMount{Name: mount[0], MountPath: mount[1]})
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: mount[0], VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{
				LocalObjectReference: corev1.LocalObjectReference{Name: mount[0]}, DefaultMode: new(int32(0o644)),
			},
		}})
	}
	server.VolumeMounts = append(server.VolumeMounts, corev1.VolumeMount{Name: "data", MountPath: traits.DataDir})
	pod.Containers = []corev1.Container{server}
	return pod
}

// Get returns the object of a type whose name ends in some way.
func Get[T client.Object](i *Installation, rest string) T {
	for _, object := range i.Objects {
		if typed, matches := object.(T); matches && (object.GetName() == rest || object.GetName() == i.name(rest)) {
			return typed
		}
	}
	panic("there is no " + rest)
}

// Resource returns the resource as it is stored.
func (i *Installation) Resource() *stored.Resource {
	resource := i.Manifest.Resource()
	resource.Status.Status = i.Status
	return resource
}

// Children returns the objects as the webhook would list them.
func (i *Installation) Children() (children adoption.Children) {
	for _, object := range i.Objects {
		switch object := object.(type) {
		case *appsv1.StatefulSet:
			children.Sets = append(children.Sets, *object)
		case *corev1.ConfigMap:
			children.ConfigMaps = append(children.ConfigMaps, *object)
		case *corev1.Service:
			children.Services = append(children.Services, *object)
		case *corev1.PersistentVolumeClaim:
			children.Claims = append(children.Claims, *object)
		}
	}
	return children
}

// Create stores it all under that operator's name. Gatehouse must not be running.
func (i *Installation) Create(ctx context.Context, api client.Client) error {
	owner := stored.New(i.Engine)
	*owner.Stored() = *i.Manifest.Resource()
	if err := api.Create(ctx, owner); err != nil {
		return err
	}
	written, err := json.Marshal(map[string]status.Status{"status": i.Status})
	if err == nil {
		err = api.Status().
			Patch(ctx, owner, client.RawPatch(types.MergePatchType, written), client.FieldOwner(altinity.FieldManager))
	}
	for _, object := range i.Objects {
		if len(object.GetLabels()) > 0 {
			object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, i.Engine.Traits().Kind)})
		}
		if err == nil {
			err = api.Create(ctx, object, client.FieldOwner(altinity.FieldManager))
		}
	}
	return err
}
