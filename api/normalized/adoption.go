package normalized

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Adoption is what admission found of an installation that the Altinity operator ran.
// It is of no more use once every object has been taken over.
type Adoption struct {
	// Unfinished says that the spec had not taken full effect, and EditedAt when it was written.
	Unfinished bool        `json:"unfinished,omitempty"`
	EditedAt   metav1.Time `json:"editedAt,omitzero"`
	// Hosts are by the name of their StatefulSet, and include those that the form no longer has.
	Hosts map[string]FoundHost `json:"hosts,omitempty"`
}

// FoundHost is one of that operator's StatefulSets.
type FoundHost struct {
	// Generation is the one that was judged.
	Generation int64 `json:"generation"`
	// Current says that its template and its files mean what the form says.
	Current bool `json:"current,omitempty"`
	// NeedsStart says that this holds for its pod only if the server has started since the edit.
	NeedsStart bool `json:"needsStart,omitempty"`
	// LacksSchema says that it was added, but not given its tables yet.
	LacksSchema bool `json:"lacksSchema,omitempty"`
	// Member is its entry in a Keeper's Raft file, if it has one.
	Member *FoundMember `json:"member,omitempty"`
}

// FoundMember is a member as its peers know it.
type FoundMember struct {
	ID      int    `json:"id"`
	Address string `json:"address"`
	Port    int32  `json:"port"`
}

// InheritedFile is a file that the Altinity operator gave to all installations of a site. It
// takes the place of Gatehouse's stock file of that name, and is handed on from form to form.
type InheritedFile struct {
	// Key is the directory and the name, as under spec.configuration.files.
	Key  string `json:"key"`
	Text string `json:"text,omitempty"`
	// Absent says that the site did without the stock file.
	Absent bool `json:"absent,omitempty"`
}
