"""The things that can be asked of a model, each as a generator of searches for the engine to run."""
