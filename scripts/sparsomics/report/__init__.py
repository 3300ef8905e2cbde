"""report.html: a module a section, and its templates."""
