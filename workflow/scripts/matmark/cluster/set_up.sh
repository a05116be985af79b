# Runs a node class's set-up line, and then the command in "$@". It takes a login shell to know `module`.
if ! eval "$MATMARK_SETUP"; then
    echo "matmark: the set-up line failed on $HOSTNAME: $MATMARK_SETUP. Mend the node class's \`setup\`" >&2
    exit 1
fi
cd "$MATMARK_WORKDIR" && exec "$@"
