"""One object detector, for every sense that needs boxes."""
