"""The report's figures: each one's file name, title, and how to read it.

A figure is one `Spec` in one of the lists of this package. It is left out wherever it raises `NothingToDraw`.
"""
