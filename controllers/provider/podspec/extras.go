package podspec

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/bridgepod/layout"
)

// ExtraNames lists the BridgeArtifacts that a Provider's skills and services come from. While the claimant
// that has one is on trial, the active one's pods go without it.
func ExtraNames(spec *v1alpha1.ProviderSpec) (names []string) {
	for _, skill := range spec.Skills {
		if skill.ArtifactRef != nil {
			names = append(names, skill.ArtifactRef.Name)
		}
	}
	if spec.Services != nil && spec.Services.ArtifactRef != nil {
		names = append(names, spec.Services.ArtifactRef.Name)
	}
	return names
}

func extraPath(extra v1alpha1.VerifiedArtifact) string {
	path := binDir + "/" + strings.TrimPrefix(extra.Digest, "sha256:")
	if extra.Runtime == v1alpha1.RuntimeNode {
		return path + ".mjs"
	}
	return path
}

func extras(claimant *v1alpha1.Claimant) (files []layout.Extra) {
	for _, name := range slices.Sorted(maps.Keys(claimant.Extras)) {
		extra := claimant.Extras[name]
		files = append(files, layout.Extra{Digest: extra.Digest, ByteLength: extra.ByteLength, Path: extraPath(extra)})
	}
	return files
}

func withSkills(skills []v1alpha1.Skill, claimant *v1alpha1.Claimant, mounts []corev1.VolumeMount) (laidOut []layout.Skill, all []corev1.VolumeMount) {
	for _, skill := range skills {
		if dir := skillsDir + "/" + skill.Name; skill.ConfigMapRef != nil {
			laidOut = append(laidOut, layout.Skill{Name: skill.Name, Dir: dir})
			mounts = append(mounts, corev1.VolumeMount{Name: skillPrefix + skill.Name, MountPath: dir, ReadOnly: true})
		} else if extra, ok := claimant.Extras[skill.ArtifactRef.Name]; ok {
			laidOut = append(laidOut, layout.Skill{Name: skill.Name, Archive: extraPath(extra)})
		}
	}
	return laidOut, mounts
}

func services(spec *v1alpha1.Services, claimant *v1alpha1.Claimant) *layout.Services {
	if spec == nil {
		return nil
	}
	server := claimant.Artifact
	path := artifactPath(claimant)
	if spec.ArtifactRef != nil {
		var ok bool
		server, ok = claimant.Extras[spec.ArtifactRef.Name]
		if !ok {
			return nil
		}
		path = extraPath(server)
	}
	models := func(choice *v1alpha1.ServiceModel) []string {
		if choice == nil {
			return nil
		}
		return strings.Fields(choice.Model + " " + choice.Fallback)
	}
	return &layout.Services{
		Artifact: path, Digest: server.Digest, Node: server.Runtime == v1alpha1.RuntimeNode, PluginID: server.PluginID,
		Inference: models(spec.Inference), Voice: models(spec.Voice),
	}
}

func nativeRoots(spec v1alpha1.NativeRoots) layout.NativeRoots {
	side := func(roots []v1alpha1.NativeRoot) (converted []layout.NativeRoot) {
		for _, root := range roots {
			converted = append(converted, layout.NativeRoot(root))
		}
		return converted
	}
	sides := func(given v1alpha1.RootSides) layout.RootSides {
		return layout.RootSides{User: side(given.User), Project: side(given.Project)}
	}
	return layout.NativeRoots{Skills: sides(spec.Skills), Commands: sides(spec.Commands), Resolve: spec.Resolve}
}
