package normalized

// A server that has loaded a directory can be asked for the marker in it. The kubelet
// refreshes each directory by itself, so each has its own.
const (
	// CommonMacro and HostMacro are the macros that hold the markers of config.d and conf.d.
	CommonMacro = "gatehouse_common"
	HostMacro   = "gatehouse_host"
	// UsersSetting holds that of users.d, in the reconciler's own profile. Every release has this
	// setting, and a limit of this size is never reached.
	UsersSetting = "max_network_bytes"
)
