package normalized

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

// The releases of ClickHouse that brought something on which a default rests.
var (
	// KnowsClusterSecrets is the first that starts with one.
	KnowsClusterSecrets = version.MajorMinor(20, 10)
	// ReloadsInterserverCredentials is the first that need not be restarted for them.
	ReloadsInterserverCredentials = version.MajorMinor(21, 4)
	// ShowsSecretsOnRequest is the first that knows the setting by which a query asks for them.
	ShowsSecretsOnRequest = version.MajorMinor(23, 5)
)

// firstRelease is the first that was named after its year. A lower tag is a version of someone's own.
const firstRelease = 18

// ImageRelease returns the release of ClickHouse that an image's tag names, or nil.
func ImageRelease(image string) *version.Version {
	release, err := version.ParseGeneric(ImageTag(image))
	if err != nil || release.Major() < firstRelease {
		return nil
	}
	return release
}

// IsOlder reports whether an image is known to predate a release.
func IsOlder(image string, than *version.Version) bool {
	release := ImageRelease(image)
	return release != nil && release.LessThan(than)
}

// RunsOlder reports whether some host is known to run a release before another.
func (f *Form) RunsOlder(than *version.Version) bool {
	return slices.ContainsFunc(f.Pods, func(pod Pod) bool { return IsOlder(pod.Image(), than) })
}
