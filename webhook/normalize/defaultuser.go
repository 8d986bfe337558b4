package normalize

import (
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/configfile"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// imageRights are those that the official image gives default, and that the server refuses beside grants.
var imageRights = []string{
	"access_management", "named_collection_control", "show_named_collections", "show_named_collections_secrets",
}

// overrideImage removes what the image's users.xml gives default, where it would clash with the manifest.
func overrideImage(a account, inFiles map[string]bool) {
	remove := func(name string) {
		if !a.has(name) {
			a.entries[a.key(name)] = source.Entry{Key: a.key(name), Path: a.path, Remove: true}
		}
	}
	inFile := func(name string) bool { return inFiles["users/"+a.key(name)] }
	if a.has("grants") || inFile("grants") {
		for _, right := range imageRights {
			remove(right)
		}
	}
	if !inFile("password") && slices.ContainsFunc(slices.Concat(PasswordKeys(), OtherLogins), inFile) {
		remove("password")
	}
}

// isClosed reports whether hosts cannot log in as a user with the empty password.
func (n *normalizer) isClosed(user *normalized.User) bool {
	isLogin := func(path string) bool {
		name, _, _ := strings.Cut(path, "/")
		return name != "no_password" && slices.Contains(slices.Concat(PasswordKeys(), OtherLogins), name)
	}
	written := func(setting normalized.Setting) bool { return !setting.Remove && isLogin(setting.Path) }
	if user.Remove || user.Password != nil || slices.ContainsFunc(user.Settings, written) {
		return true
	}
	for _, file := range slices.Concat(n.form.Access.Files, n.form.HostFiles) {
		tree := configfile.Read(file.Name, file.Text)
		if tree == nil {
			continue
		}
		for path, values := range tree.Leaves() {
			below, own := strings.CutPrefix(path, "users/"+user.Name+"/")
			if own && isLogin(below) && values[0] != "" && !strings.HasPrefix(values[0], " remove=") {
				return true
			}
		}
	}
	return false
}
