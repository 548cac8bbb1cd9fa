"""The review page: a local server, and the scripts that it serves."""
