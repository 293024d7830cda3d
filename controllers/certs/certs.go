// Package certs makes and rotates the manager's serving certificate.
//
// A Secret holds the current certificate and the next, and clients trust both. So by the time the next
// one serves, every pod has had it for months.
package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// ServerName is the name in the certificate, whatever address the manager is reached at.
	ServerName = "manager.bobbin.dev"
	// SecretName is the Secret in the manager's namespace.
	SecretName = "bobbin-ca"

	term     = 180 * 24 * time.Hour
	lifetime = 4 * term

	nextCert = "next.crt"
	nextKey  = "next.key"
)

// Keeper holds the certificates of one Secret.
type Keeper struct {
	// Client must not read through a cache, since the manager cannot list Secrets.
	Client    client.Client
	Namespace string

	current atomic.Pointer[material]
}

type material struct {
	serving tls.Certificate
	bundle  []byte
}

// Refresh reads the Secret, and first fills or rotates it if that is due.
func (k *Keeper) Refresh(ctx context.Context, now time.Time) error {
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, lostRace, func() error {
		secret := &corev1.Secret{}
		secret.Namespace = k.Namespace
		secret.Name = SecretName
		if _, err := controllerutil.CreateOrUpdate(ctx, k.Client, secret, func() error { return rotate(secret, now) }); err != nil {
			return fmt.Errorf("renewing the Secret: %w", err)
		}
		serving, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		if err != nil {
			return fmt.Errorf("reading the serving certificate: %w", err)
		}
		k.current.Store(&material{serving, slices.Concat(secret.Data[corev1.TLSCertKey], secret.Data[nextCert])})
		return nil
	})
}

// rotate promotes the next certificate once it has been known for a term, until there are two valid ones.
func rotate(secret *corev1.Secret, now time.Time) error {
	for range 2 {
		current, currentErr := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		next, nextErr := tls.X509KeyPair(secret.Data[nextCert], secret.Data[nextKey])
		usable := currentErr == nil && nextErr == nil && now.Before(current.Leaf.NotAfter)
		if usable && now.Before(next.Leaf.NotBefore.Add(term)) {
			return nil
		}
		certificate, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: ServerName, MaxAge: lifetime})
		if err != nil {
			return fmt.Errorf("making a certificate: %w", err)
		}
		secret.Data = map[string][]byte{
			corev1.TLSCertKey: secret.Data[nextCert], corev1.TLSPrivateKeyKey: secret.Data[nextKey], nextCert: certificate, nextKey: key,
		}
		if usable {
			return nil
		}
	}
	return nil
}

// Start refreshes every hour, as a runnable of the manager.
func (k *Keeper) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := k.Refresh(ctx, time.Now()); err != nil {
			log.FromContext(ctx).Error(err, "Could not refresh the certificates")
		}
	}, time.Hour)
	return nil
}

// NeedLeaderElection is false, since every replica serves.
func (k *Keeper) NeedLeaderElection() bool { return false }

// Bundle is what clients must trust, in PEM.
func (k *Keeper) Bundle() []byte { return k.current.Load().bundle }

// TLSConfig serves the current certificate.
func (k *Keeper) TLSConfig() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS13,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &k.current.Load().serving, nil },
	}
}
