package v1alpha1

// Repository is one that a Provider serves, or a group of them.
type Repository struct {
	// URL is a prefix, in whole path segments. The case, a trailing slash and ".git" do not count.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[^-\s][^\s]*$`
	URL string `json:"url"`
	// Setup replaces the Provider's for these repositories.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Setup []string `json:"setup,omitempty"`
}

// GitIdentity is the author and committer of a thread's commits.
type GitIdentity struct {
	// Name is such as "Shop Agent".
	// +kubebuilder:validation:Pattern=`^[^<>\s][^<>\r\n]{0,127}$`
	Name string `json:"name"`
	// Email is the address by which the forge knows the account.
	// +kubebuilder:validation:Pattern=`^[^<>\s]{1,254}$`
	Email string `json:"email"`
}

// ThreadDefaults are for Threads that do not set these fields. A Thread takes them when Bobbin first sees
// it, so a change applies only to Threads that are made afterwards.
type ThreadDefaults struct {
	// ExpireAfter is the default of workspace.expireAfter.
	// +optional
	ExpireAfter Duration `json:"expireAfter,omitempty"`
	// TTL is the default of ttl.
	// +optional
	TTL Duration `json:"ttl,omitempty"`
}
