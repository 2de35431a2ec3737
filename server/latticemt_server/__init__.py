"""The gRPC service: a front process that handles bytes and counters, and workers that read and search."""
