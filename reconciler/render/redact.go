package render

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/credential"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// redacted returns a form without the credentials that are written in its server's configuration,
// or nil if there are none. The entries that hosts refer to keep their indexes.
func redacted(form *normalized.Form) *normalized.Form {
	found := false
	settings := func(list []normalized.Setting) []normalized.Setting {
		kept := slices.DeleteFunc(slices.Clone(list), func(setting normalized.Setting) bool {
			return slices.ContainsFunc(setting.Values, func(value string) bool {
				return credential.InSetting(setting.Path, value)
			})
		})
		found = found || len(kept) < len(list)
		return kept
	}
	files := func(list []normalized.File) []normalized.File {
		list = slices.Clone(list)
		for i, file := range list {
			if !isBuiltIn(form, file) && credential.InFile(file.Name, file.Text) {
				list[i], found = normalized.File{}, true
			}
		}
		return list
	}

	public := *form
	public.Common.Settings, public.Common.Files = settings(form.Common.Settings), files(form.Common.Files)
	public.HostSettings, public.HostFiles = nil, files(form.HostFiles)
	for _, own := range form.HostSettings {
		public.HostSettings = append(public.HostSettings, settings(own))
	}
	public.Clusters = slices.Clone(form.Clusters)
	for i := range public.Clusters {
		cluster := &public.Clusters[i]
		if cluster.Secret != nil && cluster.Secret.Value != "" {
			cluster.Secret, found = nil, true
		}
		if cluster.ZooKeeper != nil {
			ensemble := *cluster.ZooKeeper
			ensemble.Options = settings(ensemble.Options)
			cluster.ZooKeeper = &ensemble
		}
	}
	if !found {
		return nil
	}
	return &public
}

// isBuiltIn is false for a file that was inherited from a site, which may hold anything.
func isBuiltIn(form *normalized.Form, file normalized.File) bool {
	return file.Stock && len(form.Inherited) == 0
}
