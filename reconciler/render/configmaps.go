package render

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// A pod mounts each directory of its server's configuration from a ConfigMap, with an optional Secret
// of the same name laid over it. That exists where the directory holds a credential. It then has all
// the files, so that the marker among them stands for one object, and the ConfigMap has the rest.

func (r *Renderer) commonDirectory(facts Facts) (*corev1.ConfigMap, *corev1.Secret) {
	files := commonFiles(r.form, facts.Membership)
	public := files
	if r.redacted != nil {
		public = commonFiles(r.redacted, facts.Membership)
	}
	// Keys never go into a ConfigMap, not even for a pod that has nothing else.
	if section := buckets(r.form, facts.Credentials); section != nil && !facts.ConfigMapsAlone {
		files = maps.Clone(files)
		files.generate("backups", section)
	}
	common := configMap(r.form, normalized.Position{}, r.form.Common.ConfigMap, CommonRole(r.form.Engine))
	common.Annotations[state.MembershipKey] = facts.Membership.Encode()
	return common, r.fill(common, contents{files, public, normalized.CommonMacro, directory.hash}, facts)
}

func (d directory) hash() string {
	return normalized.Hash(d)
}

func commonFiles(form *normalized.Form, membership *state.Membership) directory {
	files, settings := directory{}, form.Common.Settings
	if form.Engine == engine.Keeper {
		raftFile(files, form, membership)
	} else {
		files.generate("remote_servers", remoteServers(form, membership))
		settings = Peering(membership.Peering).interserver(files, form)
	}
	files.generateSettings("settings", settings)
	return files.include(form.Common.Files)
}

func (r *Renderer) hostDirectory(
	position normalized.Position, facts Facts, hashes textHashes,
) (*corev1.ConfigMap, *corev1.Secret) {
	files := hostFiles(r.form, position, facts)
	public := files
	if r.redacted != nil {
		same := position
		same.Cluster = &r.redacted.Clusters[position.ClusterIndex]
		public = hostFiles(r.redacted, same, facts)
	}
	own := configMap(r.form, position, position.Host.ConfigMap, "Host")
	return own, r.fill(own, contents{files, public, normalized.HostMacro, hashes.of}, facts)
}

func hostFiles(form *normalized.Form, position normalized.Position, facts Facts) directory {
	files := directory{}
	if form.Engine == engine.Keeper {
		keeperHostFiles(files, position.Host, facts.Membership)
	} else {
		clickHouseHostFiles(files, form, position, facts)
	}
	if form.TLS != nil {
		// This is the host's own, so that it comes and goes with the pod's volume.
		files.generate("openssl", openSSL(form.TLS))
	}
	settings, own := form.HostConfig(position.Host)
	files.generateSettings("settings", settings)
	return files.include(own)
}

// contents are the files of one directory, with and without their credentials.
type contents struct {
	whole, public directory
	macro         string
	hash          func(directory) string
}

// fill gives a ConfigMap its files, and returns the Secret to lay over it, or nil.
func (r *Renderer) fill(object *corev1.ConfigMap, files contents, facts Facts) *corev1.Secret {
	mark := func(marked directory) string {
		marker := files.hash(marked)
		if r.form.Engine == engine.ClickHouse {
			marked.markWithMacro(files.macro, marker)
		}
		return marker
	}
	secretive := !maps.Equal(files.whole, files.public)
	object.Data, object.Annotations[state.MarkerKey] = files.whole, mark(files.whole)
	if !secretive {
		return nil
	}
	if !facts.ConfigMapsAlone {
		mark(files.public)
		object.Data = files.public
	}
	overlay := &corev1.Secret{
		TypeMeta: coreType("Secret"), ObjectMeta: *object.ObjectMeta.DeepCopy(), Data: files.whole.bytes(),
	}
	delete(overlay.Annotations, state.MembershipKey)
	return overlay
}

// CommonRole returns the value of engine.LabelConfigMap on the common ConfigMap. That on the one
// with the users ends in Users.
func CommonRole(e engine.Engine) string {
	short := e.Traits().Short
	return strings.ToUpper(short[:1]) + short[1:] + "Common"
}

// usersCopy has the users' files, in which passwords are hashes, but not the credentials that are kept beside them.
func usersCopy(form *normalized.Form, files directory) *corev1.ConfigMap {
	copied := configMap(form, normalized.Position{}, form.UsersObject(), CommonRole(form.Engine)+"Users")
	copied.Data = files
	delete(copied.Data, credentialsKey)
	return copied
}

func configMap(form *normalized.Form, position normalized.Position, name, role string) *corev1.ConfigMap {
	meta := objectMeta(form, position, name, form.Metadata)
	meta.Labels[form.Engine.Label(engine.LabelConfigMap)] = role
	return &corev1.ConfigMap{TypeMeta: coreType("ConfigMap"), ObjectMeta: meta}
}
