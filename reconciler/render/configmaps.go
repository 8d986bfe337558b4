package render

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

func commonConfigMap(form *normalized.Form, places []normalized.Place) *corev1.ConfigMap {
	files := directory{}
	if form.Engine == engine.Keeper {
		files.generate("raft", raftMembers(form, places))
	} else {
		files.generate("remote_servers", remoteServers(form, places))
	}
	files.generateSettings("settings", form.Common.Settings)
	short := form.Engine.Traits().Short
	role := strings.ToUpper(short[:1]) + short[1:] + "Common"
	return configMap(form, normalized.Place{}, form.Common.ConfigMap, role, files.include(form.Common.Files))
}

func hostConfigMap(form *normalized.Form, place normalized.Place, facts Facts) *corev1.ConfigMap {
	files := directory{}
	if form.Engine == engine.Keeper {
		keeperHostFiles(files, place.Host)
	} else {
		clickHouseHostFiles(files, form, place, facts)
	}
	settings, own := form.HostConfig(place.Host)
	files.generateSettings("settings", settings)
	return configMap(form, place, place.Host.ConfigMap, "Host", files.include(own))
}

func configMap(form *normalized.Form, place normalized.Place, name, role string, files directory) *corev1.ConfigMap {
	meta := objectMeta(form, place, name, form.Metadata)
	meta.Labels[form.Engine.Label(engine.LabelConfigMap)] = role
	return &corev1.ConfigMap{TypeMeta: coreType("ConfigMap"), ObjectMeta: meta, Data: files}
}
