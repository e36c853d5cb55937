"""Arrays in, results out. Nothing here knows of HTTP."""
