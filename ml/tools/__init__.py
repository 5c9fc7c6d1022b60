"""Loose tools, found in photos and placed in point clouds."""
