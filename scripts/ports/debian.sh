# shellcheck shell=bash
# The README's commands, and the .deb, each in a bare Debian 12. Sourced by scripts/test-ports.

: "${root:?}" "${systems:?}"
CLONE=/home/user/reverify
IDENTITY='{"kind": "prove_equiv", "a": "x0 + x0", "b": "x0 << 1"}'

# Makes the folder $1 a minimal system with sudo and a user, and this host's way to the registries.
make_bare_system() {
    local bare=$systems/bare file
    if [[ ! -e $bare/.ready ]]; then
        stage "debootstrap"
        as_root rm -rf --one-file-system "$bare"
        as_root debootstrap --variant=minbase --include=sudo bookworm "$bare" "$(debian_mirror)" > "$systems/bare.log"
        for file in /etc/apt/apt.conf.d/* /usr/local/share/ca-certificates/*; do
            # The files that packages own may call programs that a bare system lacks.
            [[ ! -f $file ]] || dpkg-query -S "$file" &> /dev/null || as_root install -Dm644 "$file" "$bare$file"
        done
        as_root chroot "$bare" useradd --create-home --shell /bin/bash user
        as_root tee "$bare/etc/sudoers.d/user" <<< "user ALL=(ALL) NOPASSWD: ALL" > /dev/null
        as_root tee "$bare/etc/hosts" <<< "127.0.0.1 localhost $HOSTNAME" > /dev/null
        as_root mkdir -p "$bare/opt/tests/rig" "$bare/opt/tests/agents/node_modules"
        as_root touch "$bare/.ready"
    fi
    as_root rm -rf --one-file-system "$1"
    as_root cp -a "$bare" "$1"
}

# as_user_in SYSTEM COMMAND...: the rig and the pinned agent CLIs are lent, read-only, in /opt/tests.
as_user_in() {
    # Not chroot, inside which the kernel refuses the user namespaces that bubblewrap needs.
    # shellcheck disable=SC2016 # the inner shell expands these
    as_root unshare --mount --pid --fork --kill-child bash -euc '
        mount --bind "$2" "$2" && cd "$2"
        mount --rbind /dev dev
        mount --rbind /sys sys
        mount -t proc proc proc
        for folder in tests/rig tests/agents/node_modules; do mount --bind -o ro "$1/$folder" "opt/$folder"; done
        pivot_root . mnt && umount -l /mnt && cd /home/user
        setpriv --reuid user --regid user --init-groups env -i "${@:3}"; exit' \
        - "$root" "$1" HOME=/home/user USER=user PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 \
        NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt "npm_config_registry=$(npm config get registry)" "${@:2}"
}

apt_install_in() {
    as_user_in "$1" sudo DEBIAN_FRONTEND=noninteractive sh -c \
        'apt-get -qq update && apt-get -qq install --no-install-recommends "$@" > /dev/null' - "${@:2}"
}

# roll_over_in SYSTEM FOLDER: the main job, with the `reverify` in FOLDER.
roll_over_in() {
    # Only the rig needs these, so they come after the product has run without them.
    apt_install_in "$1" python3 bubblewrap
    local way
    for way in claude codex "claude --installed"; do
        # shellcheck disable=SC2086 # a harness and its flags
        as_user_in "$1" AGENT_CLIS=/opt/tests/agents/node_modules/.bin "RIG_PATH=$2" \
            /opt/tests/rig/isolate python3 -m rollover_check $way
    done
}

# Gives the user a clone of the last commit, and keeps what was built in it before.
clone_into() {
    local clone=$1$CLONE git=(as_root git -c safe.directory='*' -C "$1$CLONE")
    git -C "$root" bundle create -q "$systems/head.bundle" HEAD
    [[ -e $clone/.git ]] || as_root git init -q -b main "$clone"
    "${git[@]}" fetch -q "$systems/head.bundle" HEAD
    "${git[@]}" reset -q --hard FETCH_HEAD
    as_root chown -R --reference "$1/home/user" "$clone"
}

check_readme_commands() {
    local system=$systems/clone
    [[ -e $system ]] || make_bare_system "$system"
    clone_into "$system"
    stage "scripts/run, as an ordinary user"
    as_user_in "$system" "$CLONE/scripts/run" verify 00 --claim "$IDENTITY"
    as_user_in "$system" sh -c "mkdir -p bin && ln -sf $CLONE/scripts/run bin/reverify"
    roll_over_in "$system" /home/user/bin
    stage "scripts/test $*"
    as_user_in "$system" "$CLONE/scripts/test" "$@"
}

check_package() {
    local system=$systems/package
    stage "the .deb, with no compiler and no checkout"
    as_user_in "$systems/clone" "$CLONE/scripts/install" --deb
    make_bare_system "$system"
    as_root cp "$systems/clone$CLONE"/build/reverify_*.deb "$system/tmp/reverify.deb"
    apt_install_in "$system" /tmp/reverify.deb
    as_user_in "$system" reverify verify 00 --claim "$IDENTITY"
    as_user_in "$system" reverify orchestrate /usr/bin/true --goal "map the loader" > /dev/null
    roll_over_in "$system" /usr/bin
    as_user_in "$system" bash -c '! type -P cc && ! type -P gcc && ! type -P clang'
}

port_debian() {
    install_packages debootstrap
    check_readme_commands "$@"
    check_package
}
