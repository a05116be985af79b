# set_up.sh LINE COMMAND…: runs a node class's set-up line, and then the command in MATMARK_WORKDIR.
# It takes a login shell to know `module`.
matmark_setup=$1 matmark_command=("${@:2}")
set --  # a script that the line sources would take these for its own arguments
if ! eval "$matmark_setup"; then
    echo "matmark: the set-up line failed on $HOSTNAME: $matmark_setup. Mend the node class's \`setup\`" >&2
    exit 1
fi
cd "$MATMARK_WORKDIR" && exec "${matmark_command[@]}"
