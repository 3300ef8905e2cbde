"""Rotation of dense components to simple structure."""
