"""Work steps from skeletons, and whether they were done in the required order."""
