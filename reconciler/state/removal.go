package state

import (
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Removal is what must be remembered of a host after its StatefulSet has gone. It is kept in a
// ConfigMap from when the host is drained until Keeper has forgotten it. Its cluster names the
// ClusterPolicy under which the host ran.
type Removal struct {
	Host    string `json:"host"`
	Cluster string `json:"cluster"`
	Shard   string `json:"shard"`
	// Replica is the value of the host's macro of that name.
	Replica string `json:"replica"`
	// Replicas are its entries in Keeper. Guess says that it may have more, to be derived from another host's.
	Replicas []Replica `json:"replicas,omitempty"`
	Guess    bool      `json:"guess,omitempty"`
	// LastWrite is when it can have had its last rows: when it was drained, and later when its pod was gone.
	LastWrite time.Time `json:"quiet"`
	PodGone   bool      `json:"gone,omitempty"`
}

// Replica is the entry of one host for a table or a database in Keeper.
type Replica struct {
	Path string `json:"path"`
	// Name is shard|replica for a database.
	Name     string `json:"name"`
	Database bool   `json:"database,omitempty"`
}

const (
	removalRole, removalKey, removalSuffix = "Departure", "departure.json", "-departure"
	// maxRemovalBytes stays within the limit of a ConfigMap.
	maxRemovalBytes = 900 << 10
)

// IsRemoval reports whether an object is the ConfigMap of a Removal.
func IsRemoval(e engine.Engine, object metav1.Object) bool {
	configMap, isConfigMap := object.(*corev1.ConfigMap)
	return isConfigMap && configMap.Labels[e.Label(engine.LabelConfigMap)] == removalRole
}

// RemovalOf reads such a ConfigMap. With an error, only the host is known.
func RemovalOf(record *corev1.ConfigMap) (Removal, error) {
	host := strings.TrimSuffix(record.Name, removalSuffix)
	var removal Removal
	if json.Unmarshal([]byte(record.Data[removalKey]), &removal) != nil || removal.Host != host {
		return Removal{Host: host}, &UnreadableError{
			Part: "the key " + removalKey, Object: "the ConfigMap " + record.Name,
		}
	}
	return removal, nil
}

// ConfigMap returns the record, with no owner.
func (r Removal) ConfigMap(form *normalized.Form) *corev1.ConfigMap {
	encoded := encode(r)
	if len(encoded) > maxRemovalBytes {
		r.Replicas, r.Guess = nil, true
		encoded = encode(r)
	}
	selector := form.Selector(normalized.Position{})
	selector[form.Engine.Label(engine.LabelConfigMap)] = removalRole
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: r.Host + removalSuffix, Namespace: form.Namespace, Labels: selector},
		Data:       map[string]string{removalKey: encoded},
	}
}
