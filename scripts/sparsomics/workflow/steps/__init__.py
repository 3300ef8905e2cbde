"""One command for each workflow rule: read, call, write."""
