"""The `latticemt` command. Each subcommand is one file, and imports heavy things only when it runs."""

import signal
import sys

if sys.argv[1:2] == ["serve"]:  # before any slow import; it stays pending until the server is ready
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
