"""Skeletons: from video, keypoint tables and OpenPose folders."""
