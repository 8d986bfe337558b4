package status

// The reasons of the condition Stalled. The manual says what each means.
const (
	PodFailing           = "PodFailing"
	TimedOut             = "TimedOut"
	RolledBack           = "RolledBack"
	ConfigurationRefused = "ConfigurationRefused"
	SchemaFailed         = "SchemaFailed"
	HookFailed           = "HookFailed"
	RemovalFailed        = "RemovalFailed"
	DataLost             = "DataLost"
	KeeperMissing        = "KeeperMissing"
	NoQuorum             = "NoQuorum"
	CertificateProblem   = "CertificateProblem"
	ObjectRefused        = "ObjectRefused"
	NameClash            = "NameClash"
	SharedEnsemble       = "SharedEnsemble"
	ClaimProblem         = "ClaimProblem"
	SecretUnreadable     = "SecretUnreadable"
	TemplateMissing      = "TemplateMissing"
	ReadmissionRefused   = "ReadmissionRefused"
	InvalidSpec          = "InvalidSpec"
	NotNormalized        = "NotNormalized"
	NewerForm            = "NewerForm"
	AltinityRunning      = "AltinityRunning"
	NotAdopted           = "NotAdopted"
	DeletionFailed       = "DeletionFailed"
)
