package normalized

import "slices"

const (
	// ShowSecretsSetting is the one by which a query asks for the credentials in a definition.
	ShowSecretsSetting = "format_display_secrets_in_show_and_select"
	// ShowSecretsFile is the stock file without which no query gets them.
	ShowSecretsFile = "01-clickhouse-06-secrets.xml"
	// ProfileFile is the stock file that is removed for a server which does not know its settings.
	ProfileFile = "02-clickhouse-default-profile.xml"
)

// LockDefinitions keeps the credentials in definitions from all but those who are given that right.
// A server that may not know the setting for it shows them to nobody.
func (f *Form) LockDefinitions() {
	named := func(name string) func(File) bool {
		return func(file File) bool { return file.Name == name }
	}
	unknown := slices.ContainsFunc(f.Pods, func(pod Pod) bool { return ImageRelease(pod.Image()) == nil })
	if f.RunsOlder(ShowsSecretsOnRequest) || unknown && !slices.ContainsFunc(f.Access.Files, named(ProfileFile)) {
		f.Common.Files = slices.DeleteFunc(f.Common.Files, func(file File) bool {
			return file.Stock && file.Name == ShowSecretsFile
		})
		return
	}
	// The constraints of the server's default profile bind every user.
	f.Access.LockedProfiles = []string{"default"}
	for _, setting := range slices.Concat(f.Common.Settings, slices.Concat(f.HostSettings...)) {
		if setting.Path == "default_profile" {
			f.Access.LockedProfiles = append(f.Access.LockedProfiles, setting.Values...)
		}
	}
	f.Access.LockedProfiles = slices.Compact(slices.Sorted(slices.Values(f.Access.LockedProfiles)))
}
