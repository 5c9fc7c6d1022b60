"""The libraries that run an exported model. Each takes and gives arrays with a batch axis."""
