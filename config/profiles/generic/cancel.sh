#!/bin/sh
# Snakemake calls this with the ids of its jobs when it is interrupted.
case "${MATMARK_SCHEDULER:-$(command -v bsub)}" in
    lsf | */bsub) exec bkill "$@" ;;
    *) exec qdel "$@" ;;
esac
