package normalize

import (
	"crypto/md5" //nolint:gosec // It shortens a name, as the Altinity operator does.
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

const longestName = 63

var (
	notInVariable = regexp.MustCompile(`[^A-Z0-9_]`)
	notInVolume   = regexp.MustCompile(`^[^a-z]+|[^a-z0-9-]`)
)

// variableName gives the names that users' own files may already refer to.
func variableName(section, key string) string {
	full := "CONFIGURATION_" + strings.ToUpper(section) + "_" + key
	name := notInVariable.ReplaceAllString(strings.ReplaceAll(strings.ToUpper(full), "/", "_"), "")
	if len(name) > longestName {
		//nolint:gosec // See the import.
		name = fmt.Sprintf("%s_%X", strings.TrimRight(name[:longestName], "_"), md5.Sum([]byte(full)))
	}
	return name
}

func (n *normalizer) secretKey(written manifest.SecretKey, path finding.Path) normalized.SecretKey {
	if len(validation.IsDNS1123Subdomain(written.Name)) > 0 || len(validation.IsConfigMapKey(written.Key)) > 0 {
		n.findings.Add(finding.BadPassword, path, "needs the valid name of a Secret and of one of its keys")
	}
	return normalized.SecretKey{Name: written.Name, Key: written.Key}
}

func (n *normalizer) secretMount(entry source.Entry) *normalized.SecretMount {
	volume := notInVolume.ReplaceAllString(strings.ToLower(entry.Key), "")
	volume = strings.TrimRight(volume[:min(len(volume), longestName)], "-")
	if volume == "" {
		n.findings.Add(finding.BadName, entry.Path,
			"needs a letter in its name, from which that of a volume is derived")
	}
	return &normalized.SecretMount{
		SecretKey: n.secretKey(*entry.From, entry.Path),
		Volume:    volume,
		Dir:       "/etc/clickhouse-server/secrets.d/" + entry.Key + "/" + entry.From.Name,
	}
}

func (n *normalizer) clusterSecret(cluster *source.Cluster) *normalized.ClusterSecret {
	written, path := cluster.Secret, cluster.Path.Child("secret")
	variable := "CLICKHOUSE_INTERNODE_CLUSTER_SECRET"
	ref, auto := written.ValueFrom.SecretKeyRef, written.Auto.Or(false)
	first := slices.IndexFunc(n.form.Clusters, func(earlier normalized.Cluster) bool {
		return earlier.Secret != nil && earlier.Secret.From != nil
	})
	if first >= 0 &&
		n.form.Clusters[first].Secret.From.SecretKey != (normalized.SecretKey{Name: ref.Name, Key: ref.Key}) {
		variable += "_" + strings.ToUpper(strings.ReplaceAll(cluster.Name, "-", "_"))
	}
	referred := ref.Name != "" || ref.Key != ""
	if written.Value != "" && (referred || auto) || referred && auto {
		n.findings.Add(finding.NoEffect, path, "only the first of value, valueFrom and auto has an effect")
	}
	switch {
	case written.Value != "":
		n.checkText(written.Value, path.Child("value"))
		return &normalized.ClusterSecret{Value: written.Value}
	case referred:
		return &normalized.ClusterSecret{
			From: &normalized.SecretEnv{SecretKey: n.secretKey(ref, path.Child("valueFrom")), Variable: variable},
		}
	case auto:
		generated := GeneratedSecret(n.form.Name, cluster.Name)
		key := normalized.SecretKey{Name: generated.Name, Key: generated.Key}
		return &normalized.ClusterSecret{
			From: &normalized.SecretEnv{SecretKey: key, Variable: variable}, Generated: true,
		}
	case written.Auto == manifest.False || n.Legacy.OpenPeers || n.form.Engine == engine.Keeper:
		return nil
	}
	return &normalized.ClusterSecret{}
}

// GeneratedSecret returns where the secret of a cluster with secret.auto is kept.
func GeneratedSecret(resource, cluster string) manifest.SecretKey {
	return manifest.SecretKey{Name: resource + "-" + cluster + "-auto-secret", Key: "secret"}
}
