package state

// Peering is how far the running pods let the form's Peers take effect. The zero value is all the way.
type Peering struct {
	// Lacking are the variables that some pod has yet to get. No shared file may use them.
	// The cluster secret's stands for all that are generated.
	Lacking []string `json:"lacking,omitempty"`
	// Release is the oldest among the pods, where the tags in the form do not tell.
	Release string     `json:"release,omitempty"`
	Default DefaultUse `json:"default,omitempty"`
}

// DefaultUse says whether hosts log in to each other as default, with no password.
type DefaultUse string

// The uses. Until it is DefaultUnused, default stays open to the hosts, whatever the form says.
const (
	DefaultUnused DefaultUse = ""
	DefaultInUse  DefaultUse = "InUse"
	// DefaultRetiring lasts until every server has loaded the clusters that do without it.
	DefaultRetiring DefaultUse = "Retiring"
)
