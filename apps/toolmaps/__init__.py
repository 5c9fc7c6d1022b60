"""Tool maps: scans, their pins and walkways, and possible trip hazards."""
