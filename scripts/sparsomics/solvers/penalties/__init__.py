"""The penalties: a module for each, behind the protocol in protocol.py and named in registry.py."""
