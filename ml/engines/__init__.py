"""The libraries that run a model. Each takes and gives arrays with a batch axis."""
