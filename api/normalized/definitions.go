package normalized

import (
	"encoding/xml"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
)

// A user without grants holds nearly every right, also that to the credentials in table definitions.
// A constraint on the setting that asks for them is no cure, since a subquery's SETTINGS pass it by.
// So such a user is given grants that say what it had, less that one right.

const (
	// ShowSecretsFile is the stock file without which no query gets those credentials.
	ShowSecretsFile = "01-clickhouse-06-secrets.xml" //nolint:gosec // It is a name.
	// UsersFile is the generated file with the users. Its name says where in the merge it comes.
	UsersFile = "chop-generated-users.xml"
)

// ImplicitRights are those of a user without grants.
type ImplicitRights struct {
	User             string `json:"user"`
	AccessManagement bool   `json:"accessManagement,omitempty"`
	NamedCollections bool   `json:"namedCollections,omitempty"`
	// Databases and Dictionaries are nil if the user may use all.
	Databases    *[]string `json:"databases,omitempty"`
	Dictionaries *[]string `json:"dictionaries,omitempty"`
}

// RightKeys are the keys of a user that give rights, and that the server refuses beside grants.
var RightKeys = []string{
	"access_management", "named_collection_control", "named_collection_admin", "show_named_collections_secrets",
	"allow_databases", "allow_dictionaries",
}

// imageUsers has the rights that the official image gives.
const imageUsers = `<clickhouse><users><default>
	<access_management>1</access_management><named_collection_control>1</named_collection_control>
</default></users></clickhouse>`

// LockDefinitions finds the users who are to get such grants. If there may be one whose rights cannot
// be known, it has the servers show those credentials to nobody.
func (f *Form) LockDefinitions() {
	complete := !f.RunsOlder(ShowsSecretsOnRequest)
	if slices.ContainsFunc(f.Pods, mountsOwnUsers) {
		complete = false
	} else {
		onSomeHosts := f.usersOfHosts()
		complete = complete && len(onSomeHosts) == 0
		for _, user := range f.MergedUsers() {
			switch rights, known := implicitRights(user); {
			case user.Child("grants") != nil || isOn(user.Child("show_named_collections_secrets")):
				// The manifest says what this one may see.
			case known && !slices.Contains(onSomeHosts, rights.User):
				f.Access.ImplicitRights = append(f.Access.ImplicitRights, rights)
			default:
				complete = false
			}
		}
	}
	isSwitch := func(file File) bool { return file.Stock && file.Name == ShowSecretsFile }
	if !complete && slices.ContainsFunc(f.Common.Files, isSwitch) {
		f.Common.Files = slices.DeleteFunc(f.Common.Files, isSwitch)
		// A server reads it only at its start, like any other stock file that is removed.
		f.Common.RemovedStock = slices.Sorted(slices.Values(append(f.Common.RemovedStock, ShowSecretsFile)))
	}
}

func mountsOwnUsers(pod Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers[pod.Server].VolumeMounts, func(mount corev1.VolumeMount) bool {
		at := path.Clean(mount.MountPath)
		return at == "/etc/clickhouse-server" || strings.HasPrefix(at, "/etc/clickhouse-server/users")
	})
}

// usersOfHosts names those that conf.d mentions, which the server merges into its users too.
func (f *Form) usersOfHosts() []string {
	var names []string
	for _, setting := range slices.Concat(f.HostSettings...) {
		if rest, forUser := strings.CutPrefix(setting.Path, "users/"); forUser {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	for _, file := range f.HostFiles {
		for _, user := range configfile.Read(file.Name, file.Text).Child("users").Items() {
			names = append(names, user.XMLName.Local)
		}
	}
	return names
}

// MergedUsers returns the users as the image, the form and the files of users.d add up to,
// without the passwords of the form.
func (f *Form) MergedUsers() []*configfile.Element {
	written := element("users")
	for _, user := range f.Access.Users {
		written.Children = append(written.Children, user.tree())
	}
	trees := map[string]*configfile.Element{UsersFile: {Children: []*configfile.Element{written}}}
	for _, file := range f.Access.Files {
		if tree := configfile.Read(file.Name, file.Text); tree != nil {
			trees[file.Name] = tree
		}
	}
	root := configfile.Tree("users.xml", imageUsers)
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		root = root.Merged(trees[name])
	}
	return root.Child("users").Items()
}

func element(name string, attributes ...string) *configfile.Element {
	made := &configfile.Element{XMLName: xml.Name{Local: name}}
	for _, attribute := range attributes {
		made.Attributes = append(made.Attributes, xml.Attr{Name: xml.Name{Local: attribute}})
	}
	return made
}

func (u *User) tree() *configfile.Element {
	if u.Remove {
		return element(u.Name, "remove")
	}
	root := element(u.Name)
	for _, setting := range u.Settings {
		parent, names := root, strings.Split(setting.Path, "/")
		for _, name := range names[:len(names)-1] {
			if parent.Child(name) == nil {
				parent.Children = append(parent.Children, element(name))
			}
			parent = parent.Child(name)
		}
		name := names[len(names)-1]
		switch {
		case setting.Remove:
			parent.Children = append(parent.Children, element(name, "remove"))
		case setting.From != nil || setting.Markup:
			// What it holds is not known here, as if it came from the environment.
			parent.Children = append(parent.Children, element(name, "from_env"))
		default:
			for _, value := range setting.Values {
				parent.Children = append(parent.Children,
					&configfile.Element{XMLName: xml.Name{Local: name}, Text: value})
			}
		}
	}
	return root
}

// implicitRights reports too whether the user's element says all that there is to know.
func implicitRights(user *configfile.Element) (rights ImplicitRights, known bool) {
	known = user.IsLiteral()
	for _, key := range RightKeys {
		if own := user.Child(key); own != nil {
			known = known && own.IsLiteral() && !slices.ContainsFunc(own.Children, func(item *configfile.Element) bool {
				return !item.IsLiteral()
			})
		}
	}
	return ImplicitRights{
		User:             user.XMLName.Local,
		AccessManagement: isOn(user.Child("access_management")),
		NamedCollections: isOn(user.Child("named_collection_control")) || isOn(user.Child("named_collection_admin")),
		Databases:        listed(user.Child("allow_databases")),
		Dictionaries:     listed(user.Child("allow_dictionaries")),
	}, known
}

func isOn(setting *configfile.Element) bool {
	return configfile.IsOn(setting.Value())
}

func listed(list *configfile.Element) *[]string {
	if list == nil {
		return nil
	}
	names := []string{}
	for _, item := range list.Children {
		// No statement can name the empty one, and nothing has that name.
		if item.Text != "" {
			names = append(names, item.Text)
		}
	}
	return &names
}
