// Package bridgepod holds, in its subpackages, everything that runs in a bridge pod. Its tests run
// the real program's three subcommands together.
package bridgepod
