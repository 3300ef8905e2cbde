"""Saved models applied to, and tested on, a second cohort."""
