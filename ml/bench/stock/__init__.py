"""The stock pipelines. Each `load` gives a function from an input to what was found in it."""
