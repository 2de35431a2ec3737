"""The server: a front process that queues and counts items, and workers that read and search."""
