"""String files: the formats in which software keeps one language's strings, a module for each."""
