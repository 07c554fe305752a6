# shellcheck shell=sh
# Installs the named Debian packages, unless all of them are there.
install_packages() {
    if [ "$(dpkg-query --status "$@" 2> /dev/null | grep -c '^Status: .* installed$')" != $# ]; then
        [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
    fi
}
