"""Things that a person must look at."""
