"""The one pipeline from data and settings to tables."""
