# shellcheck shell=bash

# Permissions mean nothing to root, until it gives up its capabilities.
unprivileged() {
	if ((EUID == 0)); then
		setpriv --bounding-set=-all --inh-caps=-all "$@"
	else
		"$@"
	fi
}
